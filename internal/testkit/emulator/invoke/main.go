// Command invoke is `make invoke`: it sends events to the functions' binaries, in order.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aws/aws-lambda-go/events"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/emulator"
	"letsrealty.io/api/internal/testkit/samtemplate"
)

var (
	emulatorPath = flag.String("emulator", "", "the aws-lambda-rie binary")
	bundles      = flag.String("bundles", "", "the directory that has a bundle for each function")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "invoke:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt)
	defer cancel()
	endpoint := os.Getenv(dynamo.EndpointVariable)
	if !dynamo.IsLocal(endpoint) || !emulator.Listening(ctx, strings.TrimPrefix(endpoint, "http://")) {
		fmt.Fprintln(os.Stderr, "Using a new, empty engine. With `make run` going, each invocation sees the earlier ones.")
		var stop func()
		var err error
		endpoint, stop, err = emulator.StartEngine(ctx)
		if err != nil {
			return err
		}
		defer stop()
	}
	for _, path := range flag.Args() {
		if err := invoke(ctx, endpoint, path); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func invoke(ctx context.Context, endpoint, path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var event events.APIGatewayV2HTTPRequest
	if err := json.Unmarshal(text, &event); err != nil {
		return fmt.Errorf("not a payload 2.0 event: %w", err)
	}
	template, err := samtemplate.Load()
	if err != nil {
		return err
	}
	name := template.FunctionFor(event.RequestContext.HTTP.Method, event.RawPath)
	if event.RequestContext.HTTP.Method == "" {
		name = "WorkerFunction"
	}
	function, err := emulator.Start(ctx, *emulatorPath, filepath.Join(*bundles, name), endpoint, os.Stderr)
	if err != nil {
		return err
	}
	response, err := function.Invoke(ctx, text)
	function.Stop()
	if err != nil {
		return err
	}
	fmt.Printf("\n%s -> %s: %d\n", path, name, response.StatusCode)
	for _, header := range slices.Sorted(maps.Keys(response.Headers)) {
		fmt.Printf("%s: %s\n", header, response.Headers[header])
	}
	fmt.Printf("\n%s\n", response.Body)
	return nil
}
