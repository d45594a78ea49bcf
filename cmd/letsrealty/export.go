package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"letsrealty.io/api/internal/cli/export"
	"letsrealty.io/api/internal/cli/rawapi"
	"letsrealty.io/api/internal/cli/stack"
)

type exportFlags struct {
	admin
	agency, leadID, format, output string
}

func exportCommand() *cobra.Command {
	var f exportFlags
	cmd := f.command("export", "Write an agency's leads and their activities as JSON Lines or a workbook", 0, f.fromTables)
	fromTables := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if f.format == "" && strings.EqualFold(filepath.Ext(f.output), ".xlsx") {
			f.format = "xlsx"
		}
		switch {
		case f.format != "" && f.format != "jsonl" && f.format != "xlsx":
			return errors.New("--format must be jsonl or xlsx")
		case f.format == "xlsx" && f.output == "" && term.IsTerminal(int(os.Stdout.Fd())):
			return errors.New("a workbook needs --output PATH")
		case cmd.Flags().Changed("agency"):
			return fromTables(cmd, args)
		case f.stack != "":
			return errors.New("--stack needs --agency")
		}
		return f.fromAPI(cmd)
	}
	flags := cmd.Flags()
	flags.StringVar(
		&f.agency,
		"agency",
		"",
		"read the tables of the agency of this `ID` (default: that of LETSREALTY_API_KEY, through the API)",
	)
	flags.StringVar(&f.leadID, "lead", "", "write only the lead of this `ID`, as for a person's access request")
	flags.StringVar(&f.format, "format", "", "jsonl or xlsx (default: jsonl, unless --output ends in .xlsx)")
	flags.StringVar(&f.output, "output", "", "write to this `PATH`, and not to standard output")
	return f.withFlags(cmd)
}

func (f *exportFlags) fromTables(cmd *cobra.Command, d *stack.Deployment, _ []string) (result, error) {
	record, err := d.Accounts.Agency(cmd.Context(), f.agency)
	if err != nil {
		return result{}, err
	}
	stored, err := d.Leads(record)
	if err != nil {
		return result{}, err
	}
	return result{}, f.write(cmd.OutOrStdout(), func(w io.Writer) error {
		if cmd.Flags().Changed("lead") {
			return export.WriteOne(cmd.Context(), w, stored, f.leadID)
		}
		return export.Write(cmd.Context(), w, stored)
	})
}

func (f *exportFlags) fromAPI(cmd *cobra.Command) error {
	t, _, err := connect(cmd.Context())
	if err != nil {
		return err
	}
	remote := rawapi.API{
		URL:       t.url,
		Key:       t.apiKey,
		Transport: bulkTransport(newProgress(cmd.ErrOrStderr(), 0, "", nil).retrying),
	}
	return f.write(cmd.OutOrStdout(), func(w io.Writer) error {
		if cmd.Flags().Changed("lead") {
			return export.WriteOneRemote(cmd.Context(), w, remote, f.leadID)
		}
		return export.WriteRemote(cmd.Context(), w, remote)
	})
}

// write replaces the file at --output only with a whole export.
func (f *exportFlags) write(stdout io.Writer, lines func(io.Writer) error) error {
	write := lines
	if f.format == "xlsx" {
		write = func(w io.Writer) error { return export.Workbook{}.Write(w, lines) }
	}
	if f.output == "" {
		return write(stdout)
	}
	if info, err := os.Stat(f.output); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("--output %s is not a file", f.output)
	}
	file, err := os.CreateTemp(filepath.Dir(f.output), filepath.Base(f.output)+".*.partial")
	if err != nil {
		return fmt.Errorf("--output: %w", err)
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), f.output)
}
