package idempotency_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

// These tests check that a handler behaves behind the guard as it does without it.

// defaultGuard has only the required fields set. It works inside a synctest bubble.
func defaultGuard(t *testing.T) *idempotency.Guard {
	return newGuard(t, idempotency.Config{
		Client: dynamotest.New(t, idempotency.TableDefinition("idempotency")).Client(),
		Scope:  func(*http.Request) string { return "customer" },
	})
}

// postTo sends the same request, with the same key, on every call.
func postTo(handler http.Handler) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, "/", nil)
	r.Header.Set(idempotency.KeyHeader, "k")
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return w
}

func TestASlowHandlerHasNoDeadlineAndKeepsItsKey(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		guard := defaultGuard(t)
		handler := guard.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(2 * time.Minute)
			_, hasDeadline := r.Context().Deadline()
			rival := postTo(guard.Wrap(http.NotFoundHandler()))
			fmt.Fprint(w, hasDeadline, r.Context().Err(), rival.Code)
		}))
		if got := postTo(handler).Body.String(); got != "false <nil> 409" {
			t.Errorf("the deadline, the context's error and a rival's status are %s", got)
		}
	})
}

func TestTimeoutGivesAHandlerADeadline(t *testing.T) {
	s := newService(t)
	s.cfg.Timeout = time.Minute
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		deadline, ok := r.Context().Deadline()
		fmt.Fprint(w, ok && time.Until(deadline) < time.Minute)
	}
	s.want(s.post("k"), answer{status: 200, body: "true"})
}

func TestAHandlerCanDeleteAHeaderOfOuterMiddleware(t *testing.T) {
	s := newService(t)
	s.mount = func(g *idempotency.Guard, h http.HandlerFunc) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Frame-Options", "DENY")
			w.Header().Set("Vary", "Origin")
			g.Wrap(h).ServeHTTP(w, r)
		})
	}
	s.handle = func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Del("X-Frame-Options")
		w.WriteHeader(http.StatusNoContent)
	}
	for _, key := range []string{"", "k", "k"} {
		header := s.post(key).Header()
		if _, isThere := header["X-Frame-Options"]; isThere || header.Get("Vary") != "Origin" {
			t.Errorf("with the key %q, the headers are %v", key, header)
		}
	}
	s.wantTotals(totals{runs: 2})
}

func TestAReplayLeavesOutHeadersByTheirExactNames(t *testing.T) {
	s := newService(t)
	isReplayed := map[string]bool{
		"X-Payment-Request-Id": true, "X-Plan-Rate-Limit": true, "X-Shipment-Trace-Id": true,
		"X-Request-Id": false, "RateLimit": false, "Traceparent": false,
	}
	s.handle = func(w http.ResponseWriter, _ *http.Request) {
		for name := range isReplayed {
			w.Header().Set(name, "1")
		}
	}
	s.post("k")
	replay := s.post("k").Header()
	for name, want := range isReplayed {
		if got := replay.Get(name) != ""; got != want {
			t.Errorf("%s is replayed: %t", name, got)
		}
	}
}

func TestAGuardThatIsMountedTwiceActsOnce(t *testing.T) {
	s := newService(t)
	s.mount = func(g *idempotency.Guard, h http.HandlerFunc) http.Handler { return g.Wrap(g.Wrap(h)) }
	s.want(s.post("k"), answer{status: 200, body: "run 1"})
	s.want(s.post("k"), answer{status: 200, body: "run 1", replayed: true})
	s.want(s.post(""), answer{status: 200, body: "run 2"})
	s.wantTotals(totals{runs: 2, effects: 2})
}

func TestAnInnerRequestWithItsOwnKeyIsGuarded(t *testing.T) {
	s := newService(t)
	s.mount = func(g *idempotency.Guard, h http.HandlerFunc) http.Handler {
		return g.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			inner := r.Clone(r.Context())
			inner.Header.Set(idempotency.KeyHeader, "inner")
			g.Wrap(h).ServeHTTP(w, inner)
		}))
	}
	s.post("first batch")
	s.post("second batch")
	s.wantTotals(totals{runs: 1, effects: 1})
}

func TestUnderWrapABodyWithoutAKeyIsNeitherLimitedNorBuffered(t *testing.T) {
	s := newService(t)
	const size = 2 << 20
	var upload *bytes.Reader
	s.mount = plainWrap
	s.before = func(r *http.Request) {
		upload = bytes.NewReader(make([]byte, size))
		r.Body = io.NopCloser(upload)
		r.ContentLength = size
	}
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		unread := upload.Len()
		read, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, unread, read)
	}
	s.want(s.post(""), answer{status: 200, body: fmt.Sprint(size, size)})
	s.want(s.post("k"), answer{status: 413})
}

func TestAKeyedBodyThatIsEmptyAndOfUnknownLengthGets411(t *testing.T) {
	s := newService(t)
	for _, c := range []struct {
		key, body string
		isDrained bool
		want      answer
	}{
		{key: "k", body: "amount 1", isDrained: true, want: answer{status: 411, body: "Content-Length"}},
		{key: "k", body: "amount 9", isDrained: true, want: answer{status: 411}},
		{key: "k", body: "amount 1", want: answer{status: 200}},
		{key: "", body: "", want: answer{status: 200}},
	} {
		s.before = func(r *http.Request) {
			r.Body = io.NopCloser(strings.NewReader(c.body))
			r.ContentLength = -1
			if c.isDrained {
				_, _ = io.Copy(io.Discard, r.Body)
			}
		}
		s.want(s.post(c.key), c.want)
	}
}

func TestAReplayIsReadableByAClientThatDoesNotAcceptGzip(t *testing.T) {
	s := newService(t)
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			fmt.Fprint(w, "plain")
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		compressor := gzip.NewWriter(w)
		fmt.Fprint(compressor, "compressed")
		_ = compressor.Close()
	}
	s.before = func(r *http.Request) { r.Header.Set("Accept-Encoding", "gzip") }
	if got := s.post("").Header().Get("Content-Encoding"); got != "gzip" {
		t.Errorf("a request without a key got the encoding %q", got)
	}
	s.post("k")
	s.before = nil
	s.want(s.post("k"), answer{status: 200, body: "plain", replayed: true})
}

func TestAStepThatOutlivesATimeoutHandlerKeepsTheKey(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var charges atomic.Int32
		slow := func(w http.ResponseWriter, r *http.Request) {
			receipt, _ := idempotency.Once(r.Context(), "charge", func(context.Context, string) (string, error) {
				charges.Add(1)
				time.Sleep(time.Minute)
				return "receipt", nil
			})
			fmt.Fprint(w, receipt)
		}
		handler := defaultGuard(t).Wrap(http.TimeoutHandler(http.HandlerFunc(slow), time.Second, "too slow"))
		start := time.Now()
		if w := postTo(handler); w.Code != 503 || time.Since(start) != time.Second {
			t.Errorf("the first request got %d after %s", w.Code, time.Since(start))
		}
		time.Sleep(45 * time.Second)
		if w := postTo(handler); w.Code != 409 {
			t.Errorf("a retry during the step got %d", w.Code)
		}
		time.Sleep(15 * time.Second)
		if w := postTo(handler); w.Body.String() != "receipt" || charges.Load() != 1 {
			t.Errorf("a retry after the step got %d %s, with %d charges", w.Code, w.Body, charges.Load())
		}
	})
}

func TestAPanicThatIsRecoveredInsideTheGuardCommitsNothing(t *testing.T) {
	s := newService(t)
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			_ = recover()
			http.Error(w, "recovered", http.StatusInternalServerError)
		}()
		s.stage(r, "")
		fmt.Fprint(w, "half of a success")
		panic("half way")
	}
	for range 2 {
		if w := s.post("k"); w.Code != 500 || w.Body.String() != "recovered\n" {
			t.Errorf("got %d %s", w.Code, w.Body)
		}
	}
	s.wantTotals(totals{runs: 2, effects: 0})
}

func TestTheTemporaryFilesOfAnUploadAreRemoved(t *testing.T) {
	s := newService(t)
	s.before = func(r *http.Request) {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		file, _ := form.CreateFormFile("photo", "house.jpg")
		fmt.Fprint(file, "more than fits in memory")
		_ = form.Close()
		r.Header.Set("Content-Type", form.FormDataContentType())
		r.ContentLength = int64(body.Len())
		r.Body = io.NopCloser(&body)
	}
	var paths []string
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseMultipartForm(1); err != nil {
			t.Fatal(err)
		}
		file, _, _ := r.FormFile("photo")
		paths = append(paths, file.(*os.File).Name())
		_ = file.Close()
		s.stage(r, "")
		w.WriteHeader(http.StatusCreated)
	}
	s.post("with a rerun", dynamotest.Once("TransactWriteItems", conflict))
	s.mount = plainWrap
	s.post("")
	s.wantTotals(totals{runs: 3, effects: 2})
	for _, path := range paths {
		if _, err := os.Stat(path); !os.IsNotExist(err) {
			t.Errorf("%s is left on disk", path)
		}
	}
}

func TestAnItemIsCommittedAsItWasStaged(t *testing.T) {
	s := newService(t)
	s.handle = func(_ http.ResponseWriter, r *http.Request) {
		table := s.db.Tables.Keys
		tag := &types.AttributeValueMemberS{Value: "staged"}
		tags := &types.AttributeValueMemberL{Value: []types.AttributeValue{tag}}
		put := &types.Put{TableName: &table, Item: dynamo.Item{"tags": tags}}
		for _, id := range []string{"a", "b"} {
			put.Item["pk"] = dynamo.Text(id)
			_ = idempotency.Stage(r.Context(), types.TransactWriteItem{Put: put})
		}
		tag.Value = "changed"
		table = "another"
	}
	s.want(s.post("k"), answer{status: 200})
	s.wantTotals(totals{runs: 1, effects: 2})
	for _, item := range s.db.Items(t, s.db.Tables.Keys) {
		if got := dynamo.TextOf(item["tags"].(*types.AttributeValueMemberL).Value[0]); got != "staged" {
			t.Errorf("the tag is %q", got)
		}
	}
}

// A commitCatcher keeps a transaction's input in place of sending it.
type commitCatcher struct {
	idempotency.Client
	input *dynamodb.TransactWriteItemsInput
}

func (c *commitCatcher) TransactWriteItems(
	_ context.Context,
	input *dynamodb.TransactWriteItemsInput,
	_ ...func(*dynamodb.Options),
) (*dynamodb.TransactWriteItemsOutput, error) {
	c.input = input
	return &dynamodb.TransactWriteItemsOutput{}, nil
}

// DynamoDB refuses an empty map of names, which the local engine accepts, and stores empty values that it does not.
func TestTheCopyOfAStagedWriteTellsNilFromEmpty(t *testing.T) {
	t.Parallel()
	write := types.TransactWriteItem{Put: &types.Put{TableName: new("orders"), Item: dynamo.Item{
		"list":   &types.AttributeValueMemberL{Value: []types.AttributeValue{}},
		"map":    &types.AttributeValueMemberM{Value: dynamo.Item{}},
		"binary": &types.AttributeValueMemberB{Value: []byte{}},
		"set":    &types.AttributeValueMemberBS{Value: [][]byte{{1}, {2}}},
		"null":   &types.AttributeValueMemberNULL{Value: true},
	}}}
	client := &commitCatcher{Client: dynamotest.Example(idempotency.TableDefinition("idempotency"))}
	guard := newGuard(t, idempotency.Config{Client: client})
	_, err := idempotency.Do(t.Context(), guard, job, func(ctx context.Context) (bool, error) {
		return true, idempotency.Stage(ctx, write)
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := client.input.TransactItems[1]; !reflect.DeepEqual(got, write) {
		t.Errorf("got %#v", got.Put)
	}
}
