package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"letsrealty.io/api/internal/cli/export"
	"letsrealty.io/api/internal/cli/stack"
)

const exportHelp = `Exports every lead with its activities. The agency can keep working meanwhile: if the command
succeeds, every activity that existed throughout is in the export exactly once.

By default it reads through the API at LETSREALTY_API_URL, with the key in LETSREALTY_API_KEY.
With --agency it reads the tables directly, which needs AWS credentials and spends no quota.

The temporary folder needs room for a copy of the data.`

const exportExamples = `  letsrealty export > leads.jsonl
  letsrealty export --output leads.xlsx
  letsrealty export --stack NAME --agency AGENCY_ID --lead LEAD_ID`

type exportFlags struct {
	stack, agency, leadID, format, output string
}

func exportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:     "export",
		Short:   "Export an agency's leads and activities as JSON Lines or an Excel workbook",
		Long:    exportHelp,
		Example: exportExamples,
		Args:    cobra.NoArgs,
		RunE:    f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.agency, "agency", "", "read the agency with this `ID` from the tables, not through the API")
	flags.StringVar(&f.stack, "stack", "", "with --agency, use the tables of the deployed stack with this `NAME`")
	flags.StringVar(
		&f.leadID,
		"lead",
		"",
		"export only the lead with this `ID`, such as when a person asks for their data",
	)
	flags.StringVar(&f.format, "format", "", "jsonl or xlsx (default: xlsx if --output ends in .xlsx, otherwise jsonl)")
	flags.StringVar(&f.output, "output", "", "write to the file at this `PATH` instead of standard output")
	flags.Bool("json", false, "write JSON Lines, as the command does by default")
	return cmd
}

func (f *exportFlags) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	format, err := f.chooseFormat()
	if err != nil {
		return err
	}
	options := export.Options{Format: format}
	if cmd.Flags().Changed("lead") {
		options.LeadID = &f.leadID
	}
	write := func(source export.Source) error {
		if f.output == "" {
			return export.Run(ctx, cmd.OutOrStdout(), source, options)
		}
		return export.ToFile(ctx, f.output, source, options)
	}

	if cmd.Flags().Changed("agency") {
		d, err := stack.Open(ctx, f.stack, os.Getenv)
		if err != nil {
			return err
		}
		agency, err := d.Accounts.Agency(ctx, f.agency)
		if err != nil {
			return d.Explain(err)
		}
		stored, err := d.Leads(agency)
		if err != nil {
			return err
		}
		return d.Explain(write(export.FromTable(stored)))
	}
	if f.stack != "" {
		return errors.New("--stack needs --agency")
	}
	t, _, err := connect(ctx)
	if err != nil {
		return err
	}
	status := newProgress(cmd.ErrOrStderr(), 0, "", nil)
	return write(export.FromAPI(t.client(bulkTransport(status.retrying))))
}

func (f *exportFlags) chooseFormat() (export.Format, error) {
	name := f.format
	if name == "" && strings.EqualFold(filepath.Ext(f.output), ".xlsx") {
		name = "xlsx"
	}
	switch name {
	case "", "jsonl":
		return export.JSONLines, nil
	case "xlsx":
		if f.output == "" && term.IsTerminal(int(os.Stdout.Fd())) {
			return nil, errors.New("a workbook cannot be shown in a terminal: pass --output PATH")
		}
		return export.XLSX, nil
	}
	return nil, errors.New("--format must be jsonl or xlsx")
}
