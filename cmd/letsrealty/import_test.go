package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

func TestAnImportKilledTwiceOnALossyConnectionLoadsEachRowOnce(t *testing.T) {
	const rows = 30
	var clock dynamotest.Clock
	d := apitest.New(t, testdb.Embedded(t), clock.Now)
	key := d.NewAgency()
	api := d.Handler()
	var posts atomic.Int64
	running := make(chan *os.Process, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		clock.Advance(time.Second) // so that no limit is met
		if r.Method != http.MethodPost {
			api.ServeHTTP(w, r)
			return
		}
		n := posts.Add(1)
		if n%5 != 0 && n != 7 && n != 18 && n != 23 {
			api.ServeHTTP(w, r)
			return
		}
		api.ServeHTTP(httptest.NewRecorder(), r)
		switch n {
		case 7, 18:
			_ = (<-running).Kill()
		case 23:
			_ = (<-running).Signal(os.Interrupt)
		}
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(server.Close)

	var export strings.Builder
	export.WriteString("\uFEFFContactos;;\r\n\r\nNombre;Teléfono;Fecha\r\n")
	for n := range rows {
		fmt.Fprintf(&export, "Cliente %d;8888 %04d;%d/03/2024\r\n", n%20, n%20, n+1)
	}
	file := filepath.Join(t.TempDir(), "contactos.csv")
	if err := os.WriteFile(file, []byte(export.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	run := func(wantExit int, wantOutput string) {
		t.Helper()
		var out strings.Builder
		cmd := command(t, []string{"LETSREALTY_API_URL=" + server.URL, "LETSREALTY_API_KEY=" + key.Secret}, "import", file,
			"--source", "CRM anterior")
		cmd.Stdout, cmd.Stderr = &out, &out
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		if wantExit != 0 {
			running <- cmd.Process
		}
		_ = cmd.Wait()
		if cmd.ProcessState.ExitCode() != wantExit || !strings.Contains(out.String(), wantOutput) {
			t.Fatalf("%v, want exit %d and %q:\n%s", cmd.ProcessState, wantExit, wantOutput, &out)
		}
	}
	run(-1, "30 to send")
	run(-1, "24 to send")
	run(1, "interrupted: run the same command to go on")
	run(0, ", 0 refused")
	sent := posts.Load()
	run(0, "0 created, 0 matched, 30 already loaded, 0 refused")

	leads, activities := d.Stored(key.AgencyID)
	dates := map[string]bool{}
	for _, activity := range activities {
		dates[activity.OccurredAt.String()] = true
	}
	if len(leads) != 20 || len(activities) != rows || len(dates) != rows || posts.Load() != sent {
		t.Errorf("%d leads, %d activities of %d rows, %d POSTs in the last run",
			len(leads), len(activities), len(dates), posts.Load()-sent)
	}
}
