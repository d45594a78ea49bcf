// Package samtemplate reads template.yaml, so that tests can compare it with the code.
// An intrinsic function is read as its argument: !Ref KeysTable is "KeysTable", as under sam local.
// A choice between the stack's own table and an existing one reads as the stack's own.
package samtemplate

import (
	"os"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"letsrealty.io/api/internal/testkit/repo"
)

// A Template is the part of the template that the code depends on.
type Template struct {
	Globals struct {
		Function struct {
			Timeout     int `yaml:"Timeout"`
			Environment struct {
				Variables map[string]string `yaml:"Variables"`
			} `yaml:"Environment"`
		} `yaml:"Function"`
	} `yaml:"Globals"`
	Parameters map[string]struct {
		Default any `yaml:"Default"`
	} `yaml:"Parameters"`
	Resources map[string]Resource `yaml:"Resources"`
	Outputs   map[string]struct {
		Value any `yaml:"Value"`
	} `yaml:"Outputs"`
}

// A Resource is one resource of the template. It has the properties of every resource type that the template uses.
type Resource struct {
	Type           string         `yaml:"Type"`
	DeletionPolicy string         `yaml:"DeletionPolicy"`
	Metadata       map[string]any `yaml:"Metadata"`
	Properties     struct {
		Role   string `yaml:"Role"`
		Events map[string]struct {
			Type       string            `yaml:"Type"`
			Properties map[string]string `yaml:"Properties"`
		} `yaml:"Events"`
		Policies []struct {
			PolicyDocument struct {
				Statement []struct {
					Action   []string `yaml:"Action"`
					Resource string   `yaml:"Resource"`
				} `yaml:"Statement"`
			} `yaml:"PolicyDocument"`
		} `yaml:"Policies"`
		Rest map[string]any `yaml:",inline"`
	} `yaml:"Properties"`
}

// Load returns the template. It reads the file only once.
var Load = sync.OnceValues(func() (Template, error) {
	var template Template
	text, err := os.ReadFile(repo.Path("template.yaml"))
	var document yaml.Node
	if err == nil {
		err = yaml.Unmarshal(text, &document)
	}
	if err == nil {
		chooseOwnTables(&document)
		err = document.Decode(&template)
	}
	return template, err
})

func chooseOwnTables(node *yaml.Node) {
	if node.Tag == "!If" && strings.HasPrefix(node.Content[0].Value, "UsesOwn") {
		*node = *node.Content[1]
	}
	for _, child := range node.Content {
		chooseOwnTables(child)
	}
}

// Grants lists, sorted, what a function may do other than log, such as "dynamodb:GetItem KeysTable".
func (t Template) Grants(function string) []string {
	var grants []string
	role := strings.TrimSuffix(t.Resources[function].Properties.Role, ".Arn")
	for _, policy := range t.Resources[role].Properties.Policies {
		for _, statement := range policy.PolicyDocument.Statement {
			for _, action := range statement.Action {
				if !strings.HasPrefix(action, "logs:") {
					grants = append(grants, action+" "+strings.TrimSuffix(statement.Resource, ".Arn"))
				}
			}
		}
	}
	slices.Sort(grants)
	return grants
}

// FunctionFor names the function to which the gateway sends a request, if any.
func (t Template) FunctionFor(method, path string) (function string) {
	for name, resource := range t.Resources {
		for _, event := range resource.Properties.Events {
			switch route := event.Properties; {
			case event.Type == "Schedule":
			case route["Method"] == method && route["Path"] == path:
				return name
			case route["Path"] == "":
				function = name
			}
		}
	}
	return function
}
