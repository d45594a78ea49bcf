package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/cli/dev"
	"letsrealty.io/api/internal/cli/dev/datadir"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/dynamotest/engine"
)

func clientOf(tables http.Handler) *dynamodb.Client {
	cfg := dynamo.LocalConfig("http://127.0.0.1:8000")
	cfg.HTTPClient = &http.Client{Transport: dynamotest.InProcess(tables)}
	return dynamo.NewClient(cfg)
}

// The log is as a kill leaves it: every write of every ingest, with its stored response, and no compaction.
func BenchmarkRestartWithData(b *testing.B) {
	binary := bundle(b, "./cmd/letsrealty")
	restart := func(count int) (seconds float64) {
		folder := b.TempDir()
		now := time.Now()
		dir := must(datadir.Open(b.Context(), folder, now))
		db := clientOf(dir)
		secret := must(dev.Seed(b.Context(), db, false)).Secret
		service := must(app.New(app.Config{
			DB:     db,
			Tables: dynamo.LocalTables(),
			Now:    func() time.Time { return now },
			Log:    telemetry.NewLogger(io.Discard, "").Log,
		}))
		handler := must(service.Handler())
		for n := range count {
			now = now.Add(time.Second)
			body := fmt.Sprintf(
				`{"source":"bench","type":"call","person":{"name":"Cliente %d","phone":"88%06[1]d","email":"c%[1]d@example.com"}}`,
				n,
			)
			w := httptest.NewRecorder()
			r := httptest.NewRequest(http.MethodPost, api.IngestPath, strings.NewReader(body))
			r.Header = http.Header{
				"Authorization": {"Bearer " + secret}, "Content-Type": {"application/json"}, "Idempotency-Key": {fmt.Sprint(n)},
			}
			handler.ServeHTTP(w, r)
			if w.Code != http.StatusCreated {
				b.Fatal(w.Body)
			}
		}
		if err := dir.Close(); err != nil {
			b.Fatal(err)
		}
		args := []string{"dev", "--addr", "127.0.0.1:0", "--dynamodb-addr", "127.0.0.1:0", "--data", folder}
		cmd := exec.CommandContext(b.Context(), binary, args...)
		out := must(cmd.StdoutPipe())
		start := time.Now()
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
		must(out.Read(make([]byte, 1)))
		return time.Since(start).Seconds()
	}
	small := restart(1000)
	large := restart(4000)
	report(b, large, "s-at-4k")
	// Linear growth gives 4, and quadratic growth 16.
	wantAtMost(b, large/small, "x-at-1k", 10)
}

func BenchmarkExportMemory(b *testing.B) {
	binary := bundle(b, "./cmd/letsrealty")
	tables := engine.Handler()
	server := httptest.NewServer(tables)
	db := clientOf(tables)
	defer server.Close()
	agencyID := must(dev.Seed(b.Context(), db, false)).AgencyID
	stored := 0
	book := must(app.New(app.Config{DB: db, Tables: dynamo.LocalTables(), Now: time.Now})).Leads.Agency(agencyID, "CR")
	peakAt := func(count int) float64 {
		for ; stored < count; stored++ {
			person := lead.Person{Name: "Cliente", Phone: fmt.Sprintf("88%06d", stored)}
			event, _ := lead.Event{Source: "bench", Type: "call", Person: person}.Validate("CR")
			_, writes, err := book.Ingest(b.Context(), event)
			must(db.TransactWriteItems(b.Context(), &dynamodb.TransactWriteItemsInput{TransactItems: must(writes, err)}))
		}
		file := must(os.Create(filepath.Join(b.TempDir(), "leads.jsonl")))
		cmd := exec.CommandContext(b.Context(), binary, "export", "--agency", agencyID)
		cmd.Env, cmd.Stdout, cmd.Stderr = dynamo.LocalTables().LocalEnv(server.URL), file, os.Stderr
		_, peak, err := measure(b, cmd)
		lines := bytes.Count(must(os.ReadFile(file.Name())), []byte("\n"))
		if err != nil || lines != count || file.Close() != nil {
			b.Fatalf("%d lines (%v)", lines, err)
		}
		return peak
	}
	small := peakAt(4_000)
	large := peakAt(16_000)
	report(b, small, "MB-at-4k")
	report(b, large, "MB-at-16k")
	wantAtMost(b, large/small, "x-at-4k", 1.3)
}
