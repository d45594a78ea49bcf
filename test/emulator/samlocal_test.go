//go:build emulator

package emulator_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"letsrealty.io/api/internal/testkit/repo"
)

// samLocal runs `make sam-local`'s script with stand-ins for sam and docker. So it shows
// what the script gives them, and nothing of what the real ones do with it.
func samLocal(t *testing.T, standIns map[string]string, env ...string) (string, error) {
	t.Helper()
	bin := t.TempDir()
	for _, name := range []string{"go", "gcc", "as", "ld", "uname", "mkdir", "rm", "mv", "sleep", "cat"} {
		if path, err := exec.LookPath(name); err == nil {
			_ = os.Symlink(path, filepath.Join(bin, name))
		}
	}
	for name, script := range standIns {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), "scripts/sam-local.sh", "api")
	cmd.Dir = repo.Path(".")
	cmd.Env = append(os.Environ(), "PATH="+bin, "STATE_DIR="+t.TempDir(), "DYNAMODB_PORT=0", "API_PORT=0",
		"LAMBDA_ARCH=x86_64", "AWS_ACCESS_KEY_ID=the-users-own", "AWS_PROFILE=the-users-own")
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestSamLocalNamesWhatIsMissingInOneLine(t *testing.T) {
	for want, standIns := range map[string]map[string]string{
		"sam is not installed":    {"docker": ""},
		"docker is not installed": {"sam": ""},
		"Docker is not running":   {"sam": "", "docker": "echo many >&2; echo lines >&2; exit 1"},
	} {
		if out, err := samLocal(t, standIns); err == nil || !strings.HasPrefix(out, want) || strings.Count(out, "\n") != 1 {
			t.Errorf("%v: %s", err, out)
		}
	}
}

func TestASecondSamLocalNamesTheTakenPortAndLeavesTheFirstOnesFiles(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = taken.Close() }()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	state := t.TempDir()
	envFile := filepath.Join(state, "sam.env")
	if err := os.WriteFile(envFile, []byte("the first run's"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, variable := range []string{"API_PORT", "DYNAMODB_PORT"} {
		out, err := samLocal(t, map[string]string{"docker": "echo Docker Desktop", "sam": ""}, variable+"="+port,
			"STATE_DIR="+state)
		kept, _ := os.ReadFile(envFile)
		if err == nil || !strings.HasPrefix(out, "port "+port+" is taken") || !strings.HasSuffix(out, variable+"\n") ||
			string(kept) != "the first run's" {
			t.Errorf("%v, with sam.env %q: %s", err, kept, out)
		}
	}
}

func TestSamLocalGivesSamASeededEngineAndOnlyDummyCredentials(t *testing.T) {
	out, err := samLocal(t, map[string]string{
		"docker": `if [ "$1" = info ]; then echo Debian; else echo "127.0.0.2 fd00::1 "; fi`,
		"sam": `echo "sam $* as $AWS_ACCESS_KEY_ID$AWS_PROFILE."
			[ "$1" = build ] || { cat "$STATE_DIR/sam-local.json"; "$STATE_DIR/letsrealty" agencies list; }`,
	})
	wants := []string{
		"sam build --build-dir .aws-sam/local --parameter-overrides Architecture=x86_64 as local.",
		"sam local start-api --template .aws-sam/local/template.yaml --port 0 --env-vars ",
		"--add-host host.docker.internal:host-gateway --region us-east-1",
		`"AWS_ENDPOINT_URL_DYNAMODB": "http://host.docker.internal:`, "API key: lr_", "Demo agency",
	}
	if runtime.GOOS == "linux" {
		wants = append(wants, "DynamoDB is at http://127.0.0.2:")
	}
	for _, want := range wants {
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("want %q, got %v:\n%s", want, err, out)
		}
	}
}
