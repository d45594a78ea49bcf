//go:build emulator

package emulator_test

import (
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
func samLocal(t *testing.T, standIns map[string]string) (string, error) {
	t.Helper()
	bin := t.TempDir()
	for _, name := range []string{"go", "gcc", "as", "ld", "uname", "mkdir", "rm", "sleep", "cat"} {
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
	cmd.Env = append(os.Environ(), "PATH="+bin, "STATE_DIR="+t.TempDir(), "DYNAMODB_PORT=0", "LAMBDA_ARCH=x86_64",
		"AWS_ACCESS_KEY_ID=the-users-own", "AWS_PROFILE=the-users-own")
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

func TestSamLocalGivesSamASeededEngineAndOnlyDummyCredentials(t *testing.T) {
	out, err := samLocal(t, map[string]string{
		"docker": `if [ "$1" = info ]; then echo Debian; else echo "127.0.0.2 fd00::1 "; fi`,
		"sam": `echo "sam $* as $AWS_ACCESS_KEY_ID$AWS_PROFILE."
			[ "$1" = build ] || { cat "$STATE_DIR/sam-local.json"; "$STATE_DIR/letsrealty" agencies list; }`,
	})
	wants := []string{
		"sam build --build-dir .aws-sam/local --parameter-overrides Architecture=x86_64 as local.",
		"sam local start-api --template .aws-sam/local/template.yaml --port 3000 --env-vars ",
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
