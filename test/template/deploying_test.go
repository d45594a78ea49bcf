package template_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"letsrealty.io/api/internal/testkit/repo"
)

func TestAnUnbuiltDeployUploadsOnlyAFunctionsOwnFolder(t *testing.T) {
	for name, folder := range map[string]string{"IngestFunction": "functions/ingest", "ApiFunction": "functions/api", "WorkerFunction": "functions/worker"} {
		function := template.Resources[name]
		wantSame(t, name, folder, function.Properties.Rest["CodeUri"])
		wantSame(t, name, map[string]any{"BuildMethod": "makefile", "ContextPath": ".", "ProjectRootDirectory": "."},
			function.Metadata)
	}
	wantSame(t, "FailOnWarnings", true, template.Resources["HttpApi"].Properties.Rest["FailOnWarnings"])
}

func TestEachStackKeepsItsBundlesUnderItsOwnName(t *testing.T) {
	config := string(must(os.ReadFile(repo.Path("samconfig.toml"))))
	setting := func(section, name string) string {
		return regexp.MustCompile(`\[` + section + `\.parameters\]\n(?:.+\n)*?` + name + ` = "(.+)"`).FindStringSubmatch(config)[1]
	}
	for env, stack := range map[string]string{"default": "letsrealty-dev", "dev": "letsrealty-dev", "prod": "letsrealty-prod"} {
		wantSame(t, env, stack+" "+stack, setting(env+".global", "stack_name")+" "+setting(env+".deploy", "s3_prefix"))
	}
}

func TestReleasedParametersRemain(t *testing.T) {
	for name := range strings.FieldsSeq(`Architecture LogRetentionDays ThrottleRate ThrottleBurst IngestReservedConcurrency
		DomainName CertificateArn HostedZoneId AlarmTopicArn SeparateIngestFunction`) {
		if _, declared := template.Parameters[name]; !declared {
			t.Errorf("%s is gone", name)
		}
	}
	for name, parameter := range template.Parameters {
		if parameter.Default == nil {
			t.Errorf("%s has no default, so an existing deploy command would fail", name)
		}
	}
}

// The stand-in shows what make gives sam, and nothing of what sam does with it.
func TestMakeDeployBuildsFirstAndNeedsAKnownEnvironment(t *testing.T) {
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip("make is not installed")
	}
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "sam"), []byte("#!/bin/sh\necho \"sam $*\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for env, want := range map[string]string{
		"dev":  "sam build --config-env dev\nsam deploy --config-env dev\nletsrealty migrate --stack letsrealty-dev",
		"prod": "add AlarmEmail=", "prod ARGS=AlarmEmail=ops@example.com": "migrate --stack letsrealty-prod",
		"": "needs ENV=dev or ENV=prod", "staging": "needs ENV=dev or ENV=prod",
	} {
		cmd := exec.CommandContext(
			t.Context(),
			"make",
			append(strings.Fields("-s deploy ENV="+env), "LETSREALTY=echo letsrealty")...)
		cmd.Dir, cmd.Env = repo.Path("."), append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), want) {
			t.Errorf("ENV=%s printed %s", env, out)
		}
	}
}

// A new stack has no metrics yet. CloudWatch creates each alarm in the state INSUFFICIENT_DATA, and notifies only when
// the state changes.
func TestNoAlarmGoesOffOnANewStackAndAStoppedScheduleStillNotifies(t *testing.T) {
	for name, resource := range template.Resources {
		if resource.Properties.Rest["TreatMissingData"] == "breaching" {
			t.Errorf("%s goes off before its metric has been written once", name)
		}
	}
	alarm := template.Resources["ScheduleStoppedAlarm"].Properties.Rest
	wantSame(t, "what silence means", "missing", alarm["TreatMissingData"])
	wantSame(t, "who is told of silence", alarm["AlarmActions"], alarm["InsufficientDataActions"])
}

// Each job delivers for webhooks.WorkTime and then invokes the next, so a backlog of ten minutes is a longer chain of
// invocations than Lambda allows by default.
func TestLambdaLetsTheWorkerHandOverALongBacklog(t *testing.T) {
	wantSame(
		t,
		"the worker's RecursiveLoop",
		"Allow",
		template.Resources["WorkerFunction"].Properties.Rest["RecursiveLoop"],
	)
}
