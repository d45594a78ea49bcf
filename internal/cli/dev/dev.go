// Package dev is `letsrealty dev`: it runs the whole service, webhooks and schedule included, in one process on a
// local DynamoDB engine.
package dev

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/cli/dev/datadir"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/webhooks"
	"letsrealty.io/api/pkg/dynamotest/engine"
)

// Options are the flags of `letsrealty dev`.
type Options struct {
	Addr         string
	DynamoDBAddr string
	// DynamoDBEndpoint names a running engine to use in place of the embedded one.
	DynamoDBEndpoint string
	EnvFile          string
	// Data is the folder in which the embedded engine keeps its tables. Without one, they are lost at the end.
	Data string
}

// Run serves until ctx ends. It writes instructions for calling the API to out, and a line for each request to log.
func Run(ctx context.Context, opts Options, out, log io.Writer) (err error) {
	if opts.Data != "" && opts.DynamoDBEndpoint != "" {
		return errors.New("--data is for the embedded engine, so it cannot go with --dynamodb-endpoint")
	}
	tables := engine.Handler()
	if opts.Data != "" {
		dir, openErr := datadir.Open(ctx, opts.Data, time.Now())
		if errors.Is(openErr, context.Canceled) {
			return nil
		}
		if openErr != nil {
			return fmt.Errorf("--data %s: %w", opts.Data, openErr)
		}
		if dir.CutEntry > 0 {
			const notice = "letsrealty: --data %s: dropped the log's last entry, line %d, which was cut short\n"
			fmt.Fprintf(log, notice, opts.Data, dir.CutEntry)
		}
		defer func() { err = errors.Join(err, dir.Close()) }()
		stopCompacting := every(ctx, compactionInterval, log, func(context.Context) error {
			dir.DropExpired(time.Now())
			return dir.Compact()
		})
		defer stopCompacting()
		tables = dir
	}
	return run(ctx, opts, tables, out, log)
}

func run(ctx context.Context, opts Options, tables http.Handler, out, log io.Writer) error {
	listener, apiURL, err := listen(ctx, opts.Addr, "--addr")
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()

	endpoint := opts.DynamoDBEndpoint
	embedded := endpoint == ""
	if embedded {
		var engineListener net.Listener
		engineListener, endpoint, err = listen(ctx, opts.DynamoDBAddr, "--dynamodb-addr")
		if err != nil {
			return err
		}
		stopEngine := engine.Serve(engineListener, tables)
		defer stopEngine()
	} else if u, err := url.Parse(endpoint); err != nil || u.Host == "" || !dynamo.IsLocal(endpoint) {
		return fmt.Errorf("--dynamodb-endpoint must be a local engine's URL, such as http://127.0.0.1:8000, not %q", endpoint)
	}

	db := dynamo.NewClient(dynamo.LocalConfig(endpoint))
	var key accounts.NewKey
	if opts.Data != "" {
		key, err = demoKeyIn(ctx, opts.Data, db)
	} else {
		key, err = Seed(ctx, db, embedded)
	}
	if err != nil {
		return fmt.Errorf("set up the tables: %w", dynamo.ExplainLocal(err, endpoint))
	}
	logger := telemetry.NewLogger(log, "")
	hooks := &deliveries{log: log}
	service, err := app.New(app.Config{
		DB: db, Tables: dynamo.LocalTables(), Now: time.Now, LocalWebhooks: true,
		Log: func(ctx context.Context, r telemetry.Request) {
			logger.Log(ctx, r)
			hooks.afterRequest(r)
		},
	})
	if err != nil {
		return err
	}
	if _, err := service.Migrator().Remaining(ctx); err != nil {
		return err
	}
	transport := webhooks.Reach{Loopback: true}.Transport()
	stopDeliveries := hooks.start(ctx, service.Worker(transport, logger.LogDelivery))
	defer stopDeliveries()
	handler, err := service.Handler()
	if err != nil {
		return err
	}
	stopSchedule := every(ctx, scheduleInterval, log, func(ctx context.Context) error {
		result := hooks.worker.RunSchedule(ctx)
		if ctx.Err() == nil {
			logger.LogSchedule(ctx, result)
		}
		return nil
	})
	defer stopSchedule()
	if opts.EnvFile != "" {
		env := append([]string{"LETSREALTY_API_URL=" + apiURL, "LETSREALTY_API_KEY=" + key.Secret},
			dynamo.LocalTables().LocalEnv(endpoint)...)
		if err := writeEnvFile(opts.EnvFile, env); err != nil {
			return fmt.Errorf("write --env-file %s: %w", opts.EnvFile, err)
		}
	}
	fmt.Fprintf(out, welcome, apiURL, endpoint, key.AgencyID, key.Secret)
	return serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(api.FunctionHeader, "dev")
		handler.ServeHTTP(w, r)
	}))
}

const welcome = `LetsRealty API  %[1]s
DynamoDB        %[2]s
Demo agency     %[3]s (CR)
API key         %[4]s

Paste this twice; the second answer is a replay. Ctrl-C stops the server.

curl -i %[1]s/v1/leads:ingest \
  -H "Authorization: Bearer %[4]s" \
  -H "Idempotency-Key: crm-export-000123" \
  -H "Content-Type: application/json" \
  -d '{ "source": "CRM anterior", "type": "registration", "person": { "name": "Luis", "phone": "8888 0000" } }'

`

// listen returns a listener and the URL at which this machine reaches it.
func listen(ctx context.Context, addr, flag string) (net.Listener, string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err
		}
		return nil, "", fmt.Errorf("cannot listen on %s (%w): stop what is using it, or choose another address with %s",
			addr, err, flag)
	}
	bound := *listener.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	return listener, "http://" + bound.String(), nil
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadTimeout: api.Timeout, IdleTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), api.Timeout)
	defer cancel()
	return server.Shutdown(ctx)
}
