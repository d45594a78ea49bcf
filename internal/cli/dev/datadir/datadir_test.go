package datadir_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/cli/dev/datadir"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/dynamotest"
)

var start = time.Unix(1_800_000_000, 0)

// session opens the folder, stores items that expire after the lifetimes, and returns how many the table then has.
func session(t *testing.T, path string, now time.Time, lifetimes ...time.Duration) (int, error) {
	dir, err := datadir.Open(path, now)
	if err != nil {
		return 0, err
	}
	defer dir.Close()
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
	if log, _ := os.ReadFile(filepath.Join(path, "tables.jsonl")); count != 1 ||
		strings.Count(string(log), "PutItem") != 1 {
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
		if after, _ := os.ReadFile(logPath); !strings.Contains(fmt.Sprint(count, " ", err), want) ||
			(err != nil && string(after) != content) {
			t.Errorf("got %d (%v), want %s and a refused file left as it was", count, err, want)
		}
	}
}
