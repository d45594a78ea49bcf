//go:build translator

// This test needs Python with aws-sam-translator. `make test-sam` runs it.
package template_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"letsrealty.io/api/internal/testkit/repo"
)

type object = map[string]any

// A deployment is the translated template under one choice of parameters.
type deployment struct {
	template   object
	parameters map[string]string
}

// evaluate resolves conditions, parameters and AWS::NoValue, as CloudFormation does.
func (d deployment) evaluate(value any) any {
	switch value := value.(type) {
	case []any:
		var list []any
		for _, element := range value {
			if element = d.evaluate(element); element != nil {
				list = append(list, element)
			}
		}
		return list
	case object:
		if result, isFunction := d.call(value); isFunction {
			return result
		}
		members := object{}
		for name, member := range value {
			if member = d.evaluate(member); member != nil {
				members[name] = member
			}
		}
		return members
	}
	return value
}

func (d deployment) call(function object) (result any, isFunction bool) {
	if len(function) != 1 {
		return nil, false
	}
	name := slices.Collect(maps.Keys(function))[0]
	arguments, _ := function[name].([]any)
	switch name {
	case "Ref":
		parameter, isParameter := d.template["Parameters"].(object)[function[name].(string)].(object)
		if isParameter {
			return cmp.Or(d.parameters[function[name].(string)], fmt.Sprint(parameter["Default"])), true
		}
		return nil, function[name] == "AWS::NoValue"
	case "Condition":
		return d.holds(function[name]), true
	case "Fn::If":
		if d.holds(arguments[0]) {
			return d.evaluate(arguments[1]), true
		}
		return d.evaluate(arguments[2]), true
	case "Fn::Equals":
		return d.evaluate(arguments[0]) == d.evaluate(arguments[1]), true
	case "Fn::Not":
		return d.evaluate(arguments[0]) == false, true
	case "Fn::And":
		return !slices.Contains(d.evaluate(arguments).([]any), false), true
	case "Fn::Or":
		return slices.Contains(d.evaluate(arguments).([]any), true), true
	}
	return nil, false
}

func (d deployment) holds(condition any) bool {
	return condition == nil || d.evaluate(d.template["Conditions"].(object)[condition.(string)]) == true
}

var functionName = regexp.MustCompile(`(\w+Function)\b`)

// facts lists what the stack would have, of all that routes and conditions decide.
func (d deployment) facts(t *testing.T) (facts []string) {
	resources := object{}
	for name, resource := range d.template["Resources"].(object) {
		if d.holds(resource.(object)["Condition"]) {
			resources[name] = d.evaluate(resource)
		}
	}
	// Nothing that runs, grants or reports may still name a table that a parameter has replaced.
	outputs := d.evaluate(d.template["Outputs"]).(object)
	maps.DeleteFunc(outputs, func(name string, _ any) bool { return strings.HasPrefix(name, "Own") })
	users := string(must(json.Marshal([]any{resources, outputs})))
	if stream := d.parameters["ExistingLeadsStreamArn"]; stream != "" && strings.Count(users, `"`+stream+`"`) != 2 {
		t.Error("the existing table's stream must be both granted and subscribed to")
	}
	for _, table := range []string{"KeysTable", "LeadsTable", "IdempotencyTable"} {
		isReplaced := d.parameters["Existing"+table] != ""
		if table == "LeadsTable" && strings.Contains(users, `["LeadsTable","StreamArn"]`) == isReplaced {
			t.Errorf("the leads table is replaced: %t, and the same goes for reading its stream", isReplaced)
		}
		usesOwn := strings.Contains(users, `"Ref":"`+table+`"`) || strings.Contains(users, `["`+table+`","Arn"]`)
		grants := strings.Count(users, "table/${Existing"+table+"}")
		if usesOwn == isReplaced || (grants >= 2) != isReplaced {
			t.Errorf("%s is replaced: %t, used: %t, and its replacement is granted %d times", table, isReplaced, usesOwn, grants)
		}
	}
	for name, resource := range resources {
		properties := resource.(object)["Properties"].(object)
		for _, used := range regexp.MustCompile(`(?:"Ref":"|\$\{)(\w+Function)\b`).FindAllStringSubmatch(string(must(json.Marshal(properties))), -1) {
			if resources[used[1]] == nil {
				t.Errorf("%s refers to %s, which is not created", name, used[1])
			}
		}
		switch kind := resource.(object)["Type"]; {
		case kind == "AWS::ApiGatewayV2::Api":
			facts = append(facts, fmt.Sprint("fail on warnings: ", properties["FailOnWarnings"]))
			for path, methods := range properties["Body"].(object)["paths"].(object) {
				if len(methods.(object)) == 0 {
					t.Errorf("%s is left in the API with no method", path)
				}
				for method, operation := range methods.(object) {
					facts = append(facts,
						fmt.Sprint("route ", method, " ", path, " -> ", functionName.FindString(fmt.Sprint(operation))))
				}
			}
		case kind == "AWS::Events::Rule":
			facts = append(
				facts,
				fmt.Sprint(properties["ScheduleExpression"], " runs ", functionName.FindString(fmt.Sprint(properties["Targets"]))),
			)
		case kind == "AWS::Lambda::Permission" && properties["Principal"] == "events.amazonaws.com":
			facts = append(facts, "the schedule may call "+functionName.FindString(fmt.Sprint(properties["FunctionName"])))
		case kind == "AWS::Lambda::Permission":
			_, source, _ := strings.Cut(properties["SourceArn"].(object)["Fn::Sub"].([]any)[0].(string), "${__ApiId__}")
			facts = append(facts, fmt.Sprint(properties["Principal"], " may call ",
				functionName.FindString(fmt.Sprint(properties["FunctionName"])), " for ", source))
		case properties["ReservedConcurrentExecutions"] != nil:
			facts = append(facts, fmt.Sprint(name, " reserves ", properties["ReservedConcurrentExecutions"]))
		case strings.HasPrefix(name, "Domain"):
			facts = append(facts, name)
		case kind == "AWS::CloudWatch::Alarm":
			facts = append(facts, fmt.Sprint("alarms notify ", properties["AlarmActions"]))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(facts)))
}

func TestTheTranslatedTemplateUnderBothSettingsOfEachCondition(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("PYTHON"), "python3"), "scripts/translate.py",
		"template.yaml")
	cmd.Dir, cmd.Stderr = repo.Path("."), t.Output()
	var translated object
	if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &translated) != nil {
		t.Fatal(err)
	}
	always := []string{
		"fail on warnings: true", "route x-amazon-apigateway-any-method /$default -> ApiFunction",
		"apigateway.amazonaws.com may call ApiFunction for /${__Stage__}/*",
		"rate(1 minute) runs WorkerFunction", "the schedule may call WorkerFunction",
	}
	ingest := []string{
		"route post /v1/leads:ingest -> IngestFunction",
		"apigateway.amazonaws.com may call IngestFunction for /${__Stage__}/POST/v1/leads:ingest",
	}
	const silent = "alarms notify []"
	settings := map[string]map[bool]bool{}
	for _, c := range []struct {
		parameters map[string]string
		want       []string
	}{
		{want: slices.Concat(ingest, []string{silent})},
		{parameters: map[string]string{"AlarmEmail": "ops@example.com"}, want: slices.Concat(ingest, []string{"alarms notify [map[Ref:EmailTopic]]"})},
		{parameters: map[string]string{"ExistingLeadsTable": "l"}, want: slices.Concat(ingest, []string{silent})},
		{parameters: map[string]string{"ExistingLeadsTable": "l", "ExistingLeadsStreamArn": "arn:stream"}, want: slices.Concat(ingest, []string{silent})},
		{parameters: map[string]string{"ExistingKeysTable": "k", "ExistingIdempotencyTable": "i"}, want: slices.Concat(ingest, []string{silent})},
		{parameters: map[string]string{"SeparateIngestFunction": "false", "IngestReservedConcurrency": "5"}, want: []string{silent}},
		{
			parameters: map[string]string{"IngestReservedConcurrency": "5", "DomainName": "api.example.com", "AlarmTopicArn": "topic"},
			want:       slices.Concat(ingest, []string{"IngestFunction reserves 5", "Domain", "DomainMapping", "alarms notify [topic]"}),
		},
		{
			parameters: map[string]string{"DomainName": "api.example.com", "HostedZoneId": "Z1"},
			want:       slices.Concat(ingest, []string{"Domain", "DomainMapping", "DomainRecord", silent}),
		},
	} {
		d := deployment{template: translated, parameters: c.parameters}
		wantSame(t, fmt.Sprint(c.parameters), slices.Sorted(slices.Values(slices.Concat(always, c.want))), d.facts(t))
		for condition := range translated["Conditions"].(object) {
			if settings[condition] == nil {
				settings[condition] = map[bool]bool{}
			}
			settings[condition][d.holds(condition)] = true
		}
	}
	for condition, tried := range settings {
		if len(tried) != 2 {
			t.Errorf("%s was tried with only one setting", condition)
		}
	}
}
