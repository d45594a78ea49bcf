package compat

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/testkit/apitest"
)

var devSetting = regexp.MustCompile(`LETSREALTY_API_(?:URL|KEY)='?([^'\s]+)`)

// ingestUnderDev starts `dev --data` on the folder, sends it the README's request, and kills it.
func ingestUnderDev(t *testing.T, binary, folder string) (header http.Header, body string) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	envFile := filepath.Join(t.TempDir(), "env")
	dev := exec.CommandContext(t.Context(), binary, "dev",
		"--addr", "127.0.0.1:0", "--dynamodb-addr", "127.0.0.1:0", "--data", folder, "--env-file", envFile)
	dev.Env = []string{"AWS_EC2_METADATA_DISABLED=true"}
	dev.Stderr = t.Output()
	welcome, err := dev.StdoutPipe()
	check(err)
	check(dev.Start())
	defer func() {
		_ = dev.Process.Kill()
		_ = dev.Wait() // reports the kill
	}()
	// The server prints nothing until it is ready.
	_, err = welcome.Read(make([]byte, 1))
	check(err)
	env, err := os.ReadFile(envFile)
	check(err)
	settings := devSetting.FindAllStringSubmatch(string(env), 2)
	url, secret := settings[0][1], settings[1][1]

	request, err := http.NewRequestWithContext(
		t.Context(),
		http.MethodPost,
		url+api.IngestPath,
		strings.NewReader(apitest.OwnersBody),
	)
	check(err)
	request.Header = http.Header{
		"Authorization": {"Bearer " + secret}, "Content-Type": {"application/json"}, "Idempotency-Key": {"first"},
	}
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	check(err)
	if response.StatusCode != http.StatusCreated {
		t.Fatalf("status %d: %s", response.StatusCode, text)
	}
	return response.Header, string(text)
}

// wantDataFolderToOpen requires today's command to replay a response from a folder that the release wrote.
func wantDataFolderToOpen(t *testing.T, released, today string) {
	folder := t.TempDir()
	_, first := ingestUnderDev(t, released, folder)
	header, again := ingestUnderDev(t, today, folder)
	if again != first || header.Get("Idempotent-Replayed") != "true" {
		t.Errorf("the release answered %s, and today's command %s", first, again)
	}
}
