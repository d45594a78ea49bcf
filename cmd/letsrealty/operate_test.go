package main

import (
	"bufio"
	"fmt"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/dynamotest"
)

func TestAuditExitsWith1UntilItsFaultsAreRepaired(t *testing.T) {
	t.Parallel()
	env := startDev(t)
	env.ingest(t, "first")
	db := dynamo.NewClient(dynamo.LocalConfig(env.get(dynamo.EndpointVariable)))
	table := dynamo.LocalTables().Leads
	var copies []dynamo.Item
	for _, item := range dynamotest.Scan(t, db, table) {
		if strings.HasPrefix(dynamo.TextOf(item["sk"]), "phone#") {
			copies = append(copies, dynamo.Item{"pk": item["pk"], "sk": item["sk"]})
		}
	}
	if err := dynamo.DeleteAll(t.Context(), db, table, copies); err != nil {
		t.Fatal(err)
	}
	for _, run := range []struct {
		args   []string
		status int
	}{{[]string{"audit"}, 1}, {[]string{"audit", "--repair"}, 0}, {[]string{"audit"}, 0}} {
		cmd := command(t, env, run.args...)
		out, _ := cmd.CombinedOutput()
		if got := cmd.ProcessState.ExitCode(); got != run.status {
			t.Errorf("%s exited with %d, want %d:\n%s", run.args, got, run.status, out)
		}
	}
}

func TestListenPrintsANewChange(t *testing.T) {
	t.Parallel()
	env := startDev(t)
	cmd := command(t, env, "listen")
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context stops it
	printed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(out).ReadString('\n')
		printed <- line
	}()
	// The command prints only changes made after it has started, so keep making them.
	for n := range 50 {
		env.ingest(t, fmt.Sprint("key ", n))
		select {
		case line := <-printed:
			if !strings.HasPrefix(line, `{"id":"chg_`) || !strings.Contains(line, "+50688880000") {
				t.Errorf("printed %q", line)
			}
			return
		case <-time.After(300 * time.Millisecond):
		}
	}
	t.Error("listen printed nothing")
}
