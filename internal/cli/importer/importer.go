// Package importer loads a CRM export through the API, once, however often it is interrupted.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/convert"
	"letsrealty.io/api/internal/cli/importer/journal"
	"letsrealty.io/api/internal/cli/importer/sheet"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/pkg/client"
)

// ErrAlreadyRunning means that a load did not start, because it would send the same rows as another.
var ErrAlreadyRunning = journal.ErrAlreadyRunning

// Options are the flags of `letsrealty import`.
type Options struct {
	File, Source        string
	Map                 []string
	Encoding, Sheet     string
	DateOrder, Timezone string
	// Country stands in for the agency's in a dry run without the API.
	Country          string
	Journal, Rejects string
	// Rate is the most rows to send in a minute. 0 means as many as the limit allows.
	Rate int
}

// An Import is a file that has been understood and is ready to be planned or loaded.
type Import struct {
	convert.Converter
	table       *sheet.Table
	journal     *journal.Journal
	rejectsPath string
	apiKeyID    string
	perMinute   int
	// spacing is the least time between two rows, from --rate.
	spacing time.Duration
	// zoneIsGuessed tells that the zone is the main one of a country that has several.
	zoneIsGuessed bool
}

// Open reads the header and settles how to read the rows. Me is nil for a dry run without the API.
func Open(ctx context.Context, opts Options, me *client.Me) (*Import, error) {
	im := &Import{journal: &journal.Journal{}, rejectsPath: cmp.Or(opts.Rejects, rejectsPath(opts.File)), perMinute: 60}
	if err := im.configure(opts, me); err != nil {
		return nil, err
	}
	if err := im.openTable(ctx, opts); err != nil {
		return nil, fmt.Errorf("%s: %w", opts.File, err)
	}
	return im, nil
}

// Close releases the file.
func (im *Import) Close() { im.table.Close() }

func (im *Import) configure(opts Options, me *client.Me) (err error) {
	im.Source, im.Order = strings.TrimSpace(opts.Source), cell.DateOrder(strings.ToLower(opts.DateOrder))
	if im.Source == "" || !utf8.ValidString(im.Source) || utf8.RuneCountInString(im.Source) > client.MaxSourceLength {
		return fmt.Errorf("--source must have 1 to %d characters", client.MaxSourceLength)
	}
	if im.Order != cell.UnknownOrder && im.Order != cell.DayFirst && im.Order != cell.MonthFirst {
		return fmt.Errorf("--date-order must be %s or %s", cell.DayFirst, cell.MonthFirst)
	}
	if opts.Country != "" {
		if im.Country, err = contact.Country(opts.Country); err != nil {
			return err
		}
	}
	if me != nil {
		if im.Country != "" && im.Country != me.Agency.Country {
			return fmt.Errorf("--country is %s, but the API reads this agency's phones in %s", im.Country, me.Agency.Country)
		}
		im.Country, im.apiKeyID = me.Agency.Country, me.Key.ID
		for _, policy := range me.Policies {
			if policy.Budget == "ingest" && policy.WindowSeconds == 60 {
				im.perMinute = policy.Quota
			}
		}
		path := cmp.Or(opts.Journal, journal.PathFor(opts.File, me.Agency.ID, im.Source))
		if im.journal, err = journal.Read(path, me.Agency.ID, im.Source); err != nil {
			return err
		}
	}
	if opts.Rate > 0 {
		im.perMinute, im.spacing = min(im.perMinute, opts.Rate), time.Minute/time.Duration(opts.Rate)
	}
	// The machine's own zone is never used, so that a load resumed elsewhere sends the same times.
	if im.Zone, err = time.LoadLocation(cmp.Or(opts.Timezone, cell.MainZone(im.Country), "UTC")); err != nil {
		return fmt.Errorf("--timezone must be a name such as America/Costa_Rica: %w", err)
	}
	im.zoneIsGuessed = opts.Timezone == "" && cell.HasSeveralZones(im.Country)
	return nil
}

func (im *Import) openTable(ctx context.Context, opts Options) error {
	overrides, err := columns.ParseOverrides(opts.Map)
	if err != nil {
		return err
	}
	im.table, err = sheet.Open(opts.File, sheet.Options{
		Encoding: opts.Encoding, Sheet: opts.Sheet,
		Score:    func(cells []string) int { return columns.ScoreHeader(cells, overrides) },
		IsRecord: func(header []string) func([]string) bool { return columns.IsRecordUnder(header, overrides) },
	})
	if missing, ok := errors.AsType[*sheet.NoHeaderError](err); ok {
		if len(missing.First) == 0 {
			return errors.New("the file has no rows that can be read")
		}
		return fmt.Errorf("no header with a phone or an email column in the first %d rows, which begin %.40q: "+
			"name one with --map COLUMN=phone or --map COLUMN=email",
			sheet.HeaderSearchRows, missing.First[:min(len(missing.First), 20)])
	}
	if err != nil {
		return err
	}
	if err = im.mapColumns(ctx, opts, overrides); err != nil {
		im.Close()
	}
	return err
}

func (im *Import) mapColumns(ctx context.Context, opts Options, overrides []columns.Override) error {
	samples, err := sampleColumns(ctx, im.table)
	if err != nil {
		return err
	}
	if im.Mapping, err = columns.NewMapping(im.table.Header.Cells, samples, overrides, im.Country); err != nil {
		return err
	}
	err = im.journal.Recognize(ctx, journal.Flags{
		File: opts.File, Source: im.Source, Country: im.Country, Encoding: opts.Encoding, Sheet: opts.Sheet,
		DateOrder: opts.DateOrder, Timezone: opts.Timezone, Map: opts.Map,
	})
	if err != nil {
		return err
	}
	if im.Order != cell.UnknownOrder || !im.Has(columns.Date) {
		return nil
	}
	im.Order, err = im.findDateOrder(ctx, func(row sheet.Row) string {
		if dates := im.Values(row.Cells, columns.Date); len(dates) > 0 {
			return dates[0].Text
		}
		return ""
	})
	return err
}

// findDateOrder returns the order that the file's own dates prove. It never guesses.
func (im *Import) findDateOrder(ctx context.Context, dateOf func(sheet.Row) string) (cell.DateOrder, error) {
	proven := map[cell.DateOrder]bool{}
	var doubt error
	for row, err := range im.table.Rows() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return cell.UnknownOrder, err
		}
		_, proves, err := cell.ParseMoment(dateOf(row), cell.UnknownOrder)
		proven[proves] = true
		if doubt == nil && errors.Is(err, cell.ErrAmbiguous) {
			doubt = fmt.Errorf("line %d: the date %q %w: pass --date-order %s or --date-order %s",
				row.Line, dateOf(row), err, cell.DayFirst, cell.MonthFirst)
		}
	}
	switch {
	case proven[cell.DayFirst] == proven[cell.MonthFirst]:
		return cell.UnknownOrder, doubt
	case proven[cell.DayFirst]:
		return cell.DayFirst, nil
	}
	return cell.MonthFirst, nil
}

func sampleColumns(ctx context.Context, table *sheet.Table) ([]columns.Sample, error) {
	sampler := columns.NewSampler(table.Header.Cells)
	for row, err := range table.Rows() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if row.Fault == "" && !sampler.Add(row.Cells) {
			break
		}
	}
	return sampler.Samples, nil
}
