package datadir_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/cli/dev/datadir"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/audit"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/dynamotest"
)

var start = time.Unix(1_800_000_000, 0)

// session opens the folder, stores items that expire after the lifetimes, and returns how many the table then has.
func session(t *testing.T, path string, now time.Time, lifetimes ...time.Duration) (int, error) {
	dir, err := datadir.Open(t.Context(), path, now)
	if err != nil {
		return 0, err
	}
	defer closeOrFail(t, dir)
	cfg, tables := dynamo.LocalConfig("http://127.0.0.1:8000"), dynamo.LocalTables()
	cfg.HTTPClient = &http.Client{Transport: dynamotest.InProcess(dir)}
	db := dynamo.NewClient(cfg)
	if err := tables.Create(t.Context(), db); err != nil {
		t.Fatal(err)
	}
	for i, lifetime := range lifetimes {
		item := dynamo.Item{
			"pk":         dynamo.Text(fmt.Sprint(now.Unix(), "-", i)),
			"expires_at": dynamo.Number(int(now.Add(lifetime).Unix())),
		}
		if _, err := db.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &tables.Limits, Item: item}); err != nil {
			t.Fatal(err)
		}
	}
	return len(dynamotest.Scan(t, db, tables.Limits)), nil
}

func TestExpiredItemsLeaveTheLog(t *testing.T) {
	path := t.TempDir()
	_, _ = session(t, path, start, time.Minute, time.Minute, 48*time.Hour)
	count, err := session(t, path, start.Add(time.Hour))
	log, _ := os.ReadFile(filepath.Join(path, "tables.jsonl"))
	if count != 1 || strings.Count(string(log), "PutItem") != 1 {
		t.Errorf("%d items (%v) from the log:\n%s", count, err, log)
	}
}

func TestATornLastRecordIsDroppedAndOtherDamageStopsTheStart(t *testing.T) {
	path := t.TempDir()
	logPath := filepath.Join(path, "tables.jsonl")
	_, _ = session(t, path, start, time.Hour, time.Hour)
	text, _ := os.ReadFile(logPath)
	log := string(text)
	for content, want := range map[string]string{
		log[:len(log)-1]:   "2 <nil>",
		log[:len(log)-20]:  "2 <nil>",
		log + "\x00\x00\n": "3 <nil>",
		"my notes\n":       "is not the data",
		strings.Replace(log, `{"op":"PutItem"`, "{", 1): "line 6 of",
		strings.Replace(log, `data":1`, `data":2`, 1):   "from a newer letsrealty",
	} {
		if err := os.WriteFile(logPath, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, _ = session(t, path, start.Add(time.Second), time.Hour)
		count, err := session(t, path, start)
		after, _ := os.ReadFile(logPath)
		isRefusedButChanged := err != nil && string(after) != content
		if !strings.Contains(fmt.Sprint(count, " ", err), want) || isRefusedButChanged {
			t.Errorf("got %d (%v), want %s and a refused file left as it was", count, err, want)
		}
	}
}

func closeOrFail(t *testing.T, dir *datadir.Dir) {
	if err := dir.Close(); err != nil {
		t.Error(err)
	}
}

func open(t *testing.T, path string) (*datadir.Dir, *dynamodb.Client) {
	dir, err := datadir.Open(t.Context(), path, start)
	if err != nil {
		t.Fatal(err)
	}
	cfg := dynamo.LocalConfig("http://127.0.0.1:8000")
	cfg.HTTPClient = &http.Client{Transport: dynamotest.InProcess(dir)}
	return dir, dynamo.NewClient(cfg)
}

// The folder is what the second release left after two ingests, a merge and a note. It must never be regenerated.
func TestAReleasedFolderOpensWholeAndAnErasureLeavesIt(t *testing.T) {
	path, tables := t.TempDir(), dynamo.LocalTables()
	if err := os.CopyFS(path, os.DirFS("testdata/folder-v1")); err != nil {
		t.Fatal(err)
	}
	dir, db := open(t, path)
	defer closeOrFail(t, dir)
	service, err := app.New(app.Config{DB: db, Tables: tables, Now: time.Now})
	if err != nil {
		t.Fatal(err)
	}
	book := service.Leads.Agency(dynamo.TextOf(dynamotest.Scan(t, db, tables.Leads)[0]["pk"]), "CR")
	if _, err := service.Migrator().Remaining(t.Context()); err != nil {
		t.Fatal(err)
	}
	page, err := book.List(t.Context(), leads.Filter{}, 9, "")
	if err != nil || len(page.Items) != 1 {
		t.Fatalf("%+v (%v)", page, err)
	}
	l := page.Items[0]
	activities, err := book.Activities(t.Context(), l.ID, 9, "")
	if got := fmt.Sprint(l.Name, l.Phones, len(l.Merged), len(activities.Items), err); got !=
		"Ana Prueba[+50688880001 +50622220001 +50688880002] 1 3 <nil>" {
		t.Errorf("got %s", got)
	}
	if err := book.Audit(t.Context(), audit.Options{}, func(f audit.Fault) { t.Error(f) }); err != nil {
		t.Fatal(err)
	}

	if _, err := book.Erase(t.Context(), l.ID, func(lead.Lead) bool { return true }); err != nil {
		t.Fatal(err)
	}
	err = dir.Compact()
	if log, _ := os.ReadFile(filepath.Join(path, "tables.jsonl")); err != nil || strings.Contains(string(log), "Prueba") {
		t.Errorf("the erased name is still in the log (%v)", err)
	}
}

func TestWritesDuringACompactionAreKeptAndALoadCanBeCancelled(t *testing.T) {
	path, tables := t.TempDir(), dynamo.LocalTables()
	_, _ = session(t, path, start)
	dir, db := open(t, path)
	var writer sync.WaitGroup
	writer.Go(func() {
		for n := range 200 {
			item := dynamo.Item{"pk": dynamo.Text(fmt.Sprint(n)), "expires_at": dynamo.Number(int(start.Unix()) + n%2)}
			if _, err := db.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &tables.Limits, Item: item}); err != nil {
				t.Error(err)
			}
		}
	})
	for range 50 {
		if dir.DropExpired(start); dir.Compact() != nil {
			t.Error("a compaction failed")
		}
	}
	writer.Wait()
	closeOrFail(t, dir)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := datadir.Open(cancelled, path, start); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if count, err := session(t, path, start); count != 100 {
		t.Errorf("%d items (%v), want 100", count, err)
	}
}
