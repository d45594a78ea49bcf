package compat

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"letsrealty.io/api/internal/testkit/repo"
)

const adopterPackage = "test/compat/testdata/adopter"

// startAdopter builds the adopter's service against the source, and returns its URL.
func (d deployment) startAdopter(t *testing.T, source, tags string) string {
	binary := filepath.Join(t.TempDir(), "adopter")
	repo.Go(t, source, "build", "-trimpath", "-buildvcs=false", "-tags", tags, "-o", binary, "./"+adopterPackage)
	cmd := exec.CommandContext(t.Context(), binary, d.today.endpoint)
	out, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context kills it
	url, _ := bufio.NewReader(out).ReadString('\n')
	return strings.TrimSpace(url)
}

type framing struct {
	contentType, body string
	chunked, fails    bool
}

func (f framing) post(t *testing.T, url, key string) (status int, body string) {
	t.Helper()
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(f.body))
	req.Header = http.Header{"Content-Type": {f.contentType}, "Idempotency-Key": {key}}
	if f.fails {
		req.Header.Set("Fail", "true")
	}
	if f.chunked {
		req.Body, req.ContentLength, req.TransferEncoding = io.NopCloser(strings.NewReader(f.body)), -1, []string{"chunked"}
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = res.Body.Close() }()
	text, _ := io.ReadAll(res.Body)
	return res.StatusCode, string(text)
}

func (d deployment) librariesShareTheirTables(t *testing.T) {
	copied := filepath.Join(d.source, adopterPackage)
	if err := cmp.Or(os.RemoveAll(copied), os.CopyFS(copied, os.DirFS(repo.Path(adopterPackage)))); err != nil {
		t.Fatal(err)
	}
	tags := ""
	if d.isFirst {
		tags = "first"
	}
	released, today := d.startAdopter(t, d.source, tags), d.startAdopter(t, repo.Path("."), "")
	for i, f := range []framing{
		{},
		{chunked: true},
		{contentType: "application/json", body: `{"a":1}`},
		{contentType: "application/json", body: `{"a":1}`, chunked: true},
		{contentType: "application/x-www-form-urlencoded", body: "a=1&b=2"},
		{contentType: "application/octet-stream", body: "\x00\xff"},
		{contentType: "multipart/form-data; boundary=b", body: "--b\r\nContent-Disposition: form-data; name=f\r\n\r\n1\r\n--b--\r\n"},
	} {
		orders := [][2]string{{released, today}, {today, released}}
		if f.chunked && f.body == "" && !d.isFirst {
			orders = [][2]string{{today, today}} // the second release answers such a request with 500
		}
		for j, order := range orders {
			key := fmt.Sprint(i, "-", j)
			status, first := f.post(t, order[0]+"/echo", key)
			if _, retry := f.post(t, order[1]+"/echo", key); status != 200 || retry != first {
				t.Errorf("%+v: status %d with %q, and then %q", f, status, first, retry)
			}
			// The release records a multipart request's steps under other keys, and cannot find today's.
			if d.isFirst || (order[0] == today && strings.HasPrefix(f.contentType, "multipart")) {
				continue
			}
			failing := f
			failing.fails = true
			_, first = failing.post(t, order[0]+"/charge", "step "+key)
			if status, retry := f.post(t, order[1]+"/charge", "step "+key); status != 200 || retry != first {
				t.Errorf("%+v: the step ran again: status %d with %q after %q", f, status, retry, first)
			}
		}
	}
	for n := range 8 {
		status, _ := framing{}.post(t, []string{released, today}[n%2]+"/limited", "")
		if !d.isFirst && (status == 429) != (n >= 6) {
			t.Errorf("request %d of a sliding quota of 6 got %d", n+1, status)
		}
	}
}
