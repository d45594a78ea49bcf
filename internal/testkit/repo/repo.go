// Package repo finds the repository's own files, and the releases in its git history.
package repo

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// root is found from the folder in which the test starts. The source's own path is not known under -trimpath.
var root = findRoot()

func findRoot() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "releases.txt")); err == nil {
			break
		}
	}
	return dir
}

// Path returns the path of a file, given from the top of the repository.
func Path(name string) string { return filepath.Join(root, name) }

// Releases lists the commits in releases.txt, oldest first.
func Releases(t testing.TB) []string {
	t.Helper()
	text, err := os.ReadFile(Path("releases.txt"))
	if err != nil {
		t.Fatal(err)
	}
	var commits []string
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		commits = append(commits, strings.Fields(line)...)
	}
	if len(commits) == 0 {
		t.Fatal("releases.txt lists no release")
	}
	return commits
}

// ReleasedCommand returns the path of the letsrealty command as a release built it. A commit never changes, so the
// binary is built once and then stays in the user's cache folder.
func ReleasedCommand(t testing.TB, commit string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(cache, "letsrealty", "releases", commit, runtime.GOOS+"-"+runtime.GOARCH, "letsrealty")
	if _, err := os.Stat(binary); err == nil {
		return binary
	}
	// The rename keeps an interrupted build out of the cache.
	partial := binary + "." + rand.Text()
	Go(t, Checkout(t, commit), "build", "-buildvcs=false", "-ldflags=-s -w", "-o", partial, "./cmd/letsrealty")
	if err := os.Rename(partial, binary); err != nil {
		t.Fatal(err)
	}
	return binary
}

// Checkout writes a release's files to a temporary folder, and returns the folder.
func Checkout(t testing.TB, commit string) string {
	t.Helper()
	archive, err := exec.CommandContext(t.Context(), "git", "-C", Path("."), "archive", "--format=zip", commit).Output()
	if err != nil {
		t.Fatalf("release %s is not in the git history (%v): fetch the whole history", commit, err)
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Go runs the go command in a folder, and returns what it prints on standard output.
func Go(t testing.TB, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}
