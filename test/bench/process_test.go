package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/cli/dev"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/repo"
	"letsrealty.io/api/internal/testkit/samtemplate"
)

// bundles has the path of each binary that this run has built, by package.
var bundles = map[string]string{}

// bundle builds a package as `sam build` would for this machine, once in each run.
func bundle(b *testing.B, pkg string) string {
	if runtime.GOOS != "linux" {
		b.Skip("the bundles are Linux programs")
	}
	if binary, ok := bundles[pkg]; ok {
		return binary
	}
	dir := repo.Path(filepath.Join(".local/bench", filepath.Base(pkg)))
	cmd := exec.CommandContext(b.Context(), "scripts/bundle.sh", pkg, dir)
	cmd.Dir = repo.Path(".")
	cmd.Env = append(os.Environ(), "LAMBDA_ARCH="+strings.Replace(runtime.GOARCH, "amd64", "x86_64", 1))
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	bundles[pkg] = filepath.Join(dir, "bootstrap")
	return bundles[pkg]
}

// runFunction plays Lambda's runtime API: it hands out the events, and ends the process when
// it asks for another. Ready is the time from exec to its first request for one.
func runFunction(
	b *testing.B,
	binary, endpoint string,
	pending []events.APIGatewayV2HTTPRequest,
) (ready time.Duration, peakMB float64) {
	asked := make(chan time.Time, len(pending)+1)
	total := len(pending)
	lambda := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			var response events.APIGatewayV2HTTPResponse
			if err := json.NewDecoder(r.Body).Decode(&response); err != nil || response.StatusCode/100 != 2 {
				b.Errorf("%v: %+v", err, response)
			}
			w.WriteHeader(http.StatusAccepted)
			return
		}
		asked <- time.Now()
		if len(pending) == 0 {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", "1")
		w.Header().Set("Lambda-Runtime-Deadline-Ms", fmt.Sprint(time.Now().Add(api.Timeout).UnixMilli()))
		event := pending[0]
		pending = pending[1:]
		_ = json.NewEncoder(w).Encode(event)
	}))
	defer lambda.Close()
	cmd := exec.CommandContext(b.Context(), binary)
	cmd.Env = append(dynamo.LocalTables().LocalEnv(endpoint), "AWS_LAMBDA_RUNTIME_API="+lambda.Listener.Addr().String())
	cmd.Env = append(cmd.Env, "GOGC="+must(samtemplate.Load()).Globals.Function.Environment.Variables["GOGC"])
	cmd.Stdout, cmd.Stderr = io.Discard, os.Stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	ready = (<-asked).Sub(start)
	for range total {
		<-asked
	}
	return ready, peakMemoryMB(cmd.Process.Pid)
}

// measure runs a command to its end.
func measure(b *testing.B, cmd *exec.Cmd) (seconds, peakMB float64, err error) {
	start := time.Now()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for ; len(done) == 0; time.Sleep(5 * time.Millisecond) {
		peakMB = max(peakMB, peakMemoryMB(cmd.Process.Pid))
	}
	return time.Since(start).Seconds(), peakMB, <-done
}

// peakMemoryMB does not use rusage, whose figure for a child starts at its parent's.
func peakMemoryMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes * 1024 / 1e6
}

// traffic is 300 new leads, and for the api function lists and the OpenAPI document too.
func traffic(b *testing.B, endpoint string, withReads bool) (all []events.APIGatewayV2HTTPRequest) {
	for range 6 {
		secret := must(dev.Seed(b.Context(), dynamo.NewClient(dynamo.LocalConfig(endpoint)), false)).Secret
		add := func(method, path, body string) {
			event := events.APIGatewayV2HTTPRequest{
				RawPath:        path,
				RawQueryString: map[bool]string{true: "limit=100"}[path == "/v1/leads"],
				Body:           body,
				Headers: map[string]string{
					"authorization": "Bearer " + secret, "content-type": "application/json", "idempotency-key": fmt.Sprint(len(all)),
				},
			}
			event.RequestContext.HTTP.Method = method
			all = append(all, event)
		}
		for n := range 50 {
			add(http.MethodPost, api.IngestPath,
				fmt.Sprintf(`{"source":"bench","type":"call","person":{"phone":"8888 %04d"}}`, n))
			if withReads && n%5 == 0 {
				add(http.MethodGet, "/v1/leads", "")
				add(http.MethodGet, "/openapi.json", "")
			}
		}
	}
	return all
}

func BenchmarkFunction(b *testing.B) {
	empty := bundle(b, "./test/bench/testdata/empty")
	for _, name := range []string{"ingest", "api"} {
		b.Run(name, func(b *testing.B) {
			binary := bundle(b, "./functions/"+name)
			endpoint := startEngine(b)
			start := func(binary string) func() time.Duration {
				return func() time.Duration {
					ready, _ := runFunction(b, binary, endpoint, nil)
					return ready
				}
			}
			times := medians(41, start(binary), start(empty))
			report(b, times[0]/1000, "ms-start")
			report(b, times[1]/1000, "ms-empty")
			wantAtMost(b, times[0]/times[1], "x-empty", 6)
			_, peak := runFunction(b, binary, endpoint, traffic(b, endpoint, name == "api"))
			report(b, peak, "MB-peak")
		})
	}
}
