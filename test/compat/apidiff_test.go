package compat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"letsrealty.io/api/internal/testkit/repo"
)

const apidiff = "golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f"

// incompatibleChanges compares each package under pkg/ in the folder before with the same package in after.
func incompatibleChanges(t *testing.T, before, after string) string {
	t.Helper()
	packages := strings.Fields(repo.Go(t, before, "list", "./pkg/..."))
	if len(packages) == 0 {
		t.Fatal("the release has no packages under pkg/")
	}
	var changes strings.Builder
	for _, pkg := range packages {
		exported := filepath.Join(t.TempDir(), "api")
		repo.Go(t, before, "run", apidiff, "-w", exported, pkg)
		changes.WriteString(repo.Go(t, after, "run", apidiff, "-incompatible", exported, pkg))
	}
	return changes.String()
}

func TestTheLibrariesKeepEveryReleasedAPI(t *testing.T) {
	for _, commit := range repo.Releases(t) {
		if changes := incompatibleChanges(t, repo.Checkout(t, commit), repo.Path(".")); changes != "" {
			t.Errorf("these changes break programs written against %s:\n%s", commit, changes)
		}
	}
}

func TestAnIncompatibleChangeIsNoticed(t *testing.T) {
	first := repo.Releases(t)[0]
	before, after := repo.Checkout(t, first), repo.Checkout(t, first)
	breakages := []struct{ file, at, add, want string }{
		{file: "pkg/client/types.go", at: "type Lead struct {", add: "Phones []string", want: "Lead: old is comparable"},
		{file: "pkg/limits/counters.go", at: "type Client interface {", add: "Read()", want: "Client.Read: added"},
		{file: "pkg/idempotency/store.go", at: "type Client interface {", add: "Scan()", want: "Client.Scan: added"},
	}
	for _, b := range breakages {
		path := filepath.Join(after, b.file)
		source, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, []byte(strings.Replace(string(source), b.at, b.at+"\n"+b.add, 1)), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	changes := incompatibleChanges(t, before, after)
	for _, b := range breakages {
		if !strings.Contains(changes, b.want) {
			t.Errorf("want %q in:\n%s", b.want, changes)
		}
	}
}
