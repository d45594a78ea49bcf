package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"letsrealty.io/api/internal/testkit/repo"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"letsrealty": main})
}

// command runs letsrealty with none of the machine's environment, in a folder of its own.
func command(t *testing.T, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "letsrealty", args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append([]string{"GORACE=atexit_sleep_ms=0", "AWS_EC2_METADATA_DISABLED=true"}, env...)
	return cmd
}

type environment []string

func (e environment) get(name string) string {
	for _, variable := range e {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// startDev returns the env file of a new `letsrealty dev`, which must stop cleanly on Ctrl-C.
func startDev(t *testing.T, args ...string) environment {
	t.Helper()
	cmd := command(t, nil,
		append([]string{"dev", "--addr", "127.0.0.1:0", "--dynamodb-addr", "127.0.0.1:0", "--env-file", "new/dev.env"},
			args...)...)
	var out strings.Builder
	cmd.Stdout = &out
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	env := awaitDev(t, cmd)
	t.Cleanup(func() {
		_ = cmd.Wait()
		if !cmd.ProcessState.Success() || !strings.Contains(out.String(), "curl -i "+env.get("LETSREALTY_API_URL")) ||
			!strings.Contains(out.String(), "Bearer "+env.get("LETSREALTY_API_KEY")) {
			t.Errorf("dev ended with %v after printing:\n%s", cmd.ProcessState, &out)
		}
	})
	return env
}

// awaitDev starts `letsrealty dev`, and returns its env file.
func awaitDev(t *testing.T, cmd *exec.Cmd) environment {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for range 3000 {
		if text, err := os.ReadFile(filepath.Join(cmd.Dir, "new/dev.env")); err == nil {
			return strings.Fields(strings.ReplaceAll(string(text), "export ", ""))
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatal("dev wrote no env file")
	return nil
}

// describeStacks stands in for CloudFormation, which has no local engine here.
func describeStacks(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("Action") != "DescribeStacks" || r.FormValue("StackName") != "shop" {
		http.Error(w,
			`<ErrorResponse><Error><Code>ValidationError</Code><Message>no such stack</Message></Error></ErrorResponse>`,
			http.StatusBadRequest)
		return
	}
	fmt.Fprint(w, `<DescribeStacksResponse><DescribeStacksResult><Stacks><member><Outputs>
		<member><OutputKey>LeadsTableName</OutputKey><OutputValue>LeadsTable</OutputValue></member>
		<member><OutputKey>LimitsTableName</OutputKey><OutputValue>LimitsTable</OutputValue></member>
		<member><OutputKey>IdempotencyTableName</OutputKey><OutputValue>IdempotencyTable</OutputValue></member>
		<member><OutputKey>KeysTableName</OutputKey><OutputValue>KeysTable</OutputValue></member>
		</Outputs></member></Stacks></DescribeStacksResult></DescribeStacksResponse>`)
}

func TestScripts(t *testing.T) {
	t.Parallel()
	stacks := httptest.NewServer(http.HandlerFunc(describeStacks))
	t.Cleanup(stacks.Close)
	scripts, _ := filepath.Glob("testdata/*.txtar")
	for _, script := range scripts {
		env := append(startDev(t), "STACKS="+stacks.URL, "EXAMPLES="+repo.Path("examples"))
		testscript.Run(t, testscript.Params{
			Files: []string{script},
			Setup: func(e *testscript.Env) error { e.Vars = append(e.Vars, env...); return nil },
			Cmds: map[string]func(*testscript.TestScript, bool, []string){
				// ingest KEY STATUS sends the owner's example, and checks the status.
				"ingest": func(ts *testscript.TestScript, _ bool, args []string) {
					current := environment{"LETSREALTY_API_KEY=" + ts.Getenv("LETSREALTY_API_KEY")}
					if got := append(current, env...).ingest(t, args[0]); fmt.Sprint(got.status) != args[1] {
						ts.Fatalf("%+v", got)
					}
				},
				// capture NAME FIELD sets a variable to a text field of the JSON just printed.
				"capture": func(ts *testscript.TestScript, _ bool, args []string) {
					_, rest, _ := strings.Cut(ts.ReadFile("stdout"), `"`+args[1]+`": "`)
					value, _, _ := strings.Cut(rest, `"`)
					ts.Setenv(args[0], value)
				},
			},
		})
	}
}

func TestDevNamesABusyPortInOneLine(t *testing.T) {
	t.Parallel()
	busy := strings.TrimPrefix(startDev(t).get("LETSREALTY_API_URL"), "http://")
	for _, flag := range []string{"--addr", "--dynamodb-addr"} {
		out, err := command(t, nil, "dev", "--addr", "127.0.0.1:0", flag, busy).CombinedOutput()
		text := string(out)
		if err == nil || strings.Count(text, "\n") != 1 || !strings.Contains(text, busy) ||
			!strings.HasSuffix(text, " "+flag+"\n") {
			t.Errorf("%v: %s", err, out)
		}
	}
}

func TestDevProcessesOnOneEngineAreOneDeployment(t *testing.T) {
	t.Parallel()
	first := startDev(t)
	second := startDev(t, "--dynamodb-endpoint", first.get("AWS_ENDPOINT_URL_DYNAMODB"))
	for i, want := range []string{"5 created, 1 matched", "6 already loaded"} {
		env := slices.Concat(first,
			environment{"LETSREALTY_API_URL=" + []environment{first, second}[i].get("LETSREALTY_API_URL")})
		out, err := command(t, env, "import", repo.Path("examples/contactos.csv"), "--source", "crm",
			"--rejects", "r").Output()
		lines := strings.Split(strings.TrimSpace(string(out)), "\n")
		if err != nil || !strings.Contains(lines[len(lines)-1], want) {
			t.Errorf("%v: %s", err, out)
		}
	}
}
