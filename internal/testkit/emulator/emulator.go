// Package emulator runs a function's bundle under AWS's Lambda runtime emulator, without Docker.
package emulator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/cli/dev"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/worker"
	"letsrealty.io/api/pkg/dynamotest/engine"
)

// StartEngine runs a new embedded engine that knows the sample events' API key.
func StartEngine(ctx context.Context) (endpoint string, stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	endpoint = "http://" + listener.Addr().String()
	stop = engine.Serve(listener, engine.Handler())
	if _, err := dev.Seed(ctx, dynamo.NewClient(dynamo.LocalConfig(endpoint)), true); err != nil {
		stop()
		return "", nil, err
	}
	return endpoint, stop, nil
}

// A Function is one running instance of a Lambda function. It takes one invocation at a time.
type Function struct {
	url string
	cmd *exec.Cmd
}

// Start runs the bundle's bootstrap on the local engine at endpoint, with its output going to log.
func Start(ctx context.Context, emulator, bundle, endpoint string, log io.Writer) (*Function, error) {
	bootstrap, err := filepath.Abs(filepath.Join(bundle, "bootstrap"))
	if err != nil {
		return nil, err
	}
	addrs, err := freeAddresses(ctx, 2)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, emulator, "--log-level", "error",
		"--runtime-interface-emulator-address", addrs[0], "--runtime-api-address", addrs[1], bootstrap)
	// The function inherits none of the user's environment, so that it cannot get their credentials.
	cmd.Env = append(
		dynamo.LocalTables().LocalEnv(endpoint),
		"PATH="+os.Getenv("PATH"),
		"AWS_SAM_LOCAL=true",
		worker.LoopbackVariable+"=true",
		fmt.Sprintf("AWS_LAMBDA_FUNCTION_TIMEOUT=%.0f", api.Timeout.Seconds()),
	)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	f := &Function{url: "http://" + addrs[0] + "/2015-03-31/functions/function/invocations", cmd: cmd}
	for range 500 {
		if Listening(ctx, addrs[0]) {
			return f, nil
		}
		time.Sleep(20 * time.Millisecond)
	}
	f.Stop()
	return nil, errors.New("the runtime emulator did not start")
}

// Listening tells whether something accepts connections at addr.
func Listening(ctx context.Context, addr string) bool {
	conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", addr)
	return err == nil && conn.Close() == nil
}

// Invoke sends an event and returns the function's response.
func (f *Function) Invoke(ctx context.Context, event []byte) (response events.APIGatewayV2HTTPResponse, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.url, bytes.NewReader(event))
	if err != nil {
		return response, err
	}
	res, err := http.DefaultClient.Do(request)
	if err != nil {
		return response, err
	}
	defer func() { _ = res.Body.Close() }()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return response, err
	}
	if json.Unmarshal(body, &response) != nil || response.StatusCode == 0 {
		return response, fmt.Errorf("the function failed: %s", body)
	}
	return response, nil
}

// Stop ends the emulator and the function.
func (f *Function) Stop() {
	_ = f.cmd.Cancel()
	_ = f.cmd.Wait() // an interrupted process reports an error
}

func freeAddresses(ctx context.Context, n int) ([]string, error) {
	var addrs []string
	for range n {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }() // only at the end, so that they differ
		addrs = append(addrs, listener.Addr().String())
	}
	return addrs, nil
}
