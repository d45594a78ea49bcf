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
		Short: "Load a CRM export (CSV, TSV, xlsx, vCard or JSON) through the API",
		Long: "Loads FILE into the agency of LETSREALTY_API_KEY at LETSREALTY_API_URL,\n" +
			"as fast as the ingest limit allows while leaving room for live traffic.\n" +
			"Stop it whenever you like: the same command goes on where it was, and loads no row twice.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if opts.File = args[0]; cmd.Flags().Changed("rate") && opts.Rate < 1 {
				return errors.New("--rate must be a number of rows a minute, of at least 1")
			}
			return runImport(cmd.Context(), opts, dryRun, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	requiredString(cmd, &opts.Source, "source", "where the records come from; keep it the same for one CRM")
	flags := cmd.Flags()
	flags.BoolVar(&dryRun, "dry-run", false, "show the mapping, the refusals and the time needed, and write nothing")
	flags.StringArrayVar(&opts.Map, "map", nil,
		"`COLUMN=FIELD`, repeatable: id, name, last_name, phone, email, message, date, type, source, metadata or ignore")
	flags.BoolVar(
		&opts.NoHeader,
		"no-header",
		false,
		"the file has no header, and --map names its columns by number, from 1",
	)
	flags.StringVar(
		&opts.Encoding,
		"encoding",
		"",
		"encoding of a text file that is not UTF-8, such as windows-1252 or cp850",
	)
	flags.StringVar(&opts.Sheet, "sheet", "", "the worksheet or the JSON list, if several have contacts")
	flags.StringVar(&opts.DateOrder, "date-order", "", "dmy or mdy, for dates such as 01/02/2024")
	flags.StringVar(
		&opts.Timezone,
		"timezone",
		"",
		"zone of dates that name none (default: the country's main zone, if it has one)",
	)
	flags.IntVar(&opts.Rate, "rate", 0, "send at most `N` rows a minute")
	flags.StringVar(&opts.Country, "country", "", "country of the phones, for a dry run without the API")
	flags.StringVar(
		&opts.Journal,
		"journal",
		"",
		"`PATH` of a journal that an earlier load left (default: beside FILE); none is written",
	)
	flags.BoolVar(&opts.Update, "update", false, "send a row whose id was loaded with other content as a further event")
	flags.BoolVar(
		&opts.AllowOtherSource,
		"allow-other-source",
		false,
		"load rows that were loaded under another source too",
	)
	flags.StringVar(
		&opts.EarlierRows,
		"earlier-rows",
		"",
		"skip or send, for rows that a load without external ids may have sent",
	)
	flags.StringVar(&opts.Rejects, "rejects", "", "`PATH` of the refused rows (default: beside FILE, as NAME.rejects.csv)")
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
	im.Describe(out)

	refusals := io.Discard
	if dryRun {
		refusals = out
		fmt.Fprintln(out, "Rows that would be refused:")
	}
	plan, err := im.Plan(ctx, refusals)
	if err != nil {
		return fmt.Errorf("%s: %w", opts.File, err)
	}
	if plan.Refused == 0 {
		fmt.Fprintln(refusals, "  none")
	}
	for _, warning := range plan.Warnings {
		fmt.Fprintln(out, "Warning:", warning)
	}
	fmt.Fprintf(out, "%d to send (%s), %d already loaded, %d to refuse%s\n",
		plan.ToSend, im.TimeFor(plan.ToSend), plan.AlreadyLoaded, plan.Refused, plan.Rare())
	if dryRun {
		plan.WriteSummary(out)
		fmt.Fprintln(out, "Dry run: nothing was written.")
		if plan.Refused > 0 {
			return fmt.Errorf("%s would be refused", importer.Counted(plan.Refused, "row"))
		}
		return nil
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
	plan.WriteSummary(out)
	result.WriteSummary(out)
	// Scripts read the last line.
	fmt.Fprintf(out, "%d created, %d matched, %d already loaded, %d refused%s\n",
		result.Created, result.Matched, result.AlreadyLoaded, result.Refused, result.Rare())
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

// connect gives up within seconds, since a wrong address is likelier than an outage.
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
