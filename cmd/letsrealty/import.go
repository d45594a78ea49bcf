package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"letsrealty.io/api/internal/cli/importer"
	"letsrealty.io/api/internal/cli/imports"
	"letsrealty.io/api/pkg/client"
)

func importCommand() *cobra.Command {
	var opts importer.Options
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import FILE --source S",
		Short: "Import a CRM export (CSV, TSV, xlsx, vCard or JSON) through the API",
		Long: "Imports FILE into the agency of LETSREALTY_API_KEY at LETSREALTY_API_URL.\n" +
			"It sends rows as fast as the ingest limit allows, and leaves room for live traffic.\n" +
			"Start with --dry-run, which shows how the file is read.\n" +
			"You can stop an import at any time. The same command resumes it, and imports no row twice.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.File = args[0]
			if cmd.Flags().Changed("rate") && opts.Rate < 1 {
				return errors.New("--rate must be a number of rows a minute, of at least 1")
			}
			return runImport(cmd.Context(), opts, dryRun, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	requiredString(cmd, &opts.Source, "source", "where the records come from; use the same text for every file of one CRM")
	flags := cmd.Flags()
	flags.BoolVar(&dryRun, "dry-run", false, "show the columns, the first rows and the refusals, and import nothing")
	flags.StringArrayVar(&opts.Map, "map", nil,
		"say what a column is, as `COLUMN=FIELD`; can be repeated. The fields are\n"+
			"id, name, last_name, phone, email, message, date, type, source, metadata and ignore")
	flags.BoolVar(&opts.NoHeader, "no-header", false, "the file has no header; --map then numbers its columns from 1")
	flags.StringVar(&opts.Encoding, "encoding", "", "the encoding of a file that is not UTF-8, such as windows-1252")
	flags.StringVar(&opts.Sheet, "sheet", "", "the worksheet or JSON list to import, if several have contacts")
	flags.StringVar(&opts.DateOrder, "date-order", "", "dmy or mdy: how to read a date such as 01/02/2024")
	flags.StringVar(&opts.Timezone, "timezone", "", "the time zone of the dates (default: the country's main zone)")
	flags.IntVar(&opts.Rate, "rate", 0, "send at most `N` rows a minute")
	flags.StringVar(&opts.Country, "country", "", "the country of the phones, for a dry run without the API")
	flags.StringVar(&opts.Rejects, "rejects", "", "`PATH` for the refused rows (default: NAME.rejects.csv beside FILE)")
	flags.BoolVar(&opts.Update, "update", false, "add a new activity for each row that has changed since it was imported")
	flags.BoolVar(&opts.AllowOtherSource, "allow-other-source", false, "import rows that another source already has")
	flags.StringVar(&opts.Journal, "journal", "", "`PATH` of an earlier release's .journal file (default: beside FILE)")
	flags.StringVar(&opts.EarlierRows, "earlier-rows", "", "skip or send rows that an earlier release may have imported")
	return cmd
}

func runImport(ctx context.Context, opts importer.Options, dryRun bool, out, status io.Writer) error {
	t, me, err := connect(ctx)
	if err != nil && !dryRun {
		return err
	}
	if err != nil && t != (target{}) {
		fmt.Fprintf(status, "Going on without the API: %v\n", err)
	}
	if err == nil {
		opts.API = t.client(bulkTransport(newProgress(status, 0, "", nil).retrying))
	}
	im, err := importer.Open(ctx, opts, me)
	if err != nil {
		return err
	}
	defer im.Close()
	if dryRun {
		return im.DryRun(ctx, out)
	}
	plan, err := im.Announce(ctx, out)
	if err != nil {
		return err
	}
	return load(ctx, im, plan, t, out, status)
}

func load(ctx context.Context, im *importer.Import, plan importer.Plan, t target, out, status io.Writer) error {
	importID := imports.NewID(time.Now())
	if plan.ToSend > 0 {
		fmt.Fprintf(out, "To take this run back: letsrealty imports undo %s\n", importID)
	}
	shown := newProgress(status, plan.ToSend, "sent", im.TimeFor)
	result, err := im.Load(ctx, t.client(bulkTransport(shown.retrying)), importID, shown.advance)
	shown.end()
	result.Report(out, plan)
	if err == nil && result.Refused > 0 {
		return fmt.Errorf("%s refused: correct %s and import it with the same flags",
			importer.Counted(result.Refused, "row"), result.RejectsPath)
	}
	return explainStop(ctx, err)
}

// bulkTransport leaves room for live traffic, and outlasts an outage of about a quarter of an hour.
func bulkTransport(onRetry func(error, time.Duration)) *client.Transport {
	return &client.Transport{MaxAttempts: 80, Reserve: importer.Reserve, OnRetry: onRetry}
}

func explainStop(ctx context.Context, err error) error {
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("interrupted: run the same command to go on")
	case err != nil:
		return fmt.Errorf("stopped, and the same command will go on from here: %w", err)
	}
	return nil
}

// connect asks the API who the caller is. It gives up within seconds, because a wrong address is likelier than an outage.
func connect(ctx context.Context) (target, *client.Me, error) {
	t, err := targetFromEnv()
	if err != nil {
		return t, nil, err
	}
	me, err := t.client(&client.Transport{MaxAttempts: 5}).Me(ctx)
	if err != nil {
		return t, nil, fmt.Errorf("cannot use the API at LETSREALTY_API_URL with LETSREALTY_API_KEY: %w", err)
	}
	return t, &me, nil
}
