package compat

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/repo"
	"letsrealty.io/api/internal/testkit/testdb"
)

func run(t *testing.T, env []string, binary string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Env = append([]string{"AWS_EC2_METADATA_DISABLED=true"}, env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("letsrealty %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

var (
	subcommand = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	flag       = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`)
)

// wantCommands fails for each command or flag in the release's help that today's command does not take.
func wantCommands(t *testing.T, released, today string, command ...string) (flags int) {
	before := run(t, nil, released, append(command, "--help")...)
	if now := run(t, nil, today, append(command, "--help")...); !strings.Contains(now, strings.Join(command, " ")) {
		t.Errorf("the command %q is gone", command)
	}
	for _, found := range flag.FindAllStringSubmatch(before, -1) {
		// An unknown flag fails before the help is shown. 0 is a valid value for every type of flag.
		// --help comes last, so that --help=0 cannot make the command run.
		run(t, nil, today, append(command, found[1]+"=0", "--help")...)
		flags++
	}
	for _, found := range subcommand.FindAllStringSubmatch(before, -1) {
		flags += wantCommands(t, released, today, append(command, found[1])...)
	}
	return flags
}

func TestEachReleasesCommandsAndRoutesStillWork(t *testing.T) {
	t.Parallel()
	today := filepath.Join(t.TempDir(), "letsrealty")
	repo.Go(t, repo.Path("."), "build", "-buildvcs=false", "-ldflags=-s -w", "-o", today, "./cmd/letsrealty")
	for _, commit := range repo.Releases(t) {
		t.Run(commit, func(t *testing.T) {
			t.Parallel()
			released := repo.ReleasedCommand(t, commit)
			if flags := wantCommands(t, released, today); flags < 20 {
				t.Errorf("only %d flags were found in the release's help", flags)
			}
			if strings.Contains(run(t, nil, released, "dev", "--help"), "--data") {
				t.Run("data folder", func(t *testing.T) { wantDataFolderToOpen(t, released, today) })
			}
			d := apitest.New(t, testdb.Embedded(t), time.Now)
			url := d.Serve()
			dir := t.TempDir()
			for _, binary := range []string{released, today} {
				env := []string{"LETSREALTY_API_URL=" + url, "LETSREALTY_API_KEY=" + d.NewAgency().Secret}
				args := []string{
					"import", repo.Path("examples/contactos.csv"), "--source", "crm",
					"--rejects", filepath.Join(dir, "rejects.csv"),
				}
				if binary == released {
					// The first releases would write a journal beside the example.
					args = append(args, "--journal", filepath.Join(t.TempDir(), "journal"))
				}
				out := run(t, env, binary, args...)
				if !strings.Contains(out, "5 created, 1 matched") {
					t.Errorf("the import printed:\n%s", out)
				}
			}
			run(t, []string{"LETSREALTY_API_URL=" + url, "LETSREALTY_API_KEY=" + d.NewAgency().Secret}, released, "check")
		})
	}
}
