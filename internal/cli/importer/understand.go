package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/sheet"
)

func (im *Import) openTable(ctx context.Context, opts Options) error {
	overrides, err := columns.ParseOverrides(opts.Map)
	if err != nil {
		return err
	}
	im.table, err = sheet.Open(opts.File, sheet.Options{
		Encoding: opts.Encoding, Sheet: opts.Sheet, NoHeader: opts.NoHeader, OwnHeader: columns.RejectLineHeader,
		IsSummary: columns.IsSummary, IsOthersLabel: columns.IsOthersLabel,
		Score:    func(cells []string) int { return columns.ScoreHeader(cells, overrides) },
		IsRecord: func(header []string) func([]string) bool { return columns.IsRecordUnder(header, overrides) },
	})
	if missing, ok := errors.AsType[*sheet.NoHeaderError](err); ok {
		if len(missing.First) == 0 {
			return errors.New("the file has no rows that can be read")
		}
		return fmt.Errorf("no header with a phone or an email column in the first %d rows, which begin %s: %s",
			sheet.HeaderSearchRows, columns.Listed(missing.First), columns.Advice(missing.Top, im.Country))
	}
	if err != nil {
		return err
	}
	if err = im.mapColumns(ctx, overrides); err != nil {
		im.Close()
	}
	return err
}

func (im *Import) mapColumns(ctx context.Context, overrides []columns.Override) error {
	samples, err := sampleColumns(ctx, im.table)
	if err != nil {
		return err
	}
	im.Mapping, err = columns.NewMapping(columns.Evidence{
		Header:    im.table.Header.Cells,
		Samples:   samples,
		Overrides: overrides,
		Country:   im.Country,
		Now:       im.now,
	})
	if err != nil {
		return err
	}
	hasValues := slices.ContainsFunc(samples, func(s columns.Sample) bool { return len(s) > 0 })
	if hasValues && !im.Has(columns.Phone) && !im.Has(columns.Email) {
		top := [][]string{im.table.Header.Cells}
		for row, err := range im.table.Rows(ctx) {
			top = append(top, row.Cells)
			if err != nil || len(top) > sheet.HeaderSearchRows {
				break
			}
		}
		return fmt.Errorf("none of the columns %s has the leads' phones or emails: %s",
			columns.Listed(im.table.Header.Cells), columns.Advice(top, im.Country))
	}
	if !im.Has(columns.Date) {
		return nil
	}
	if im.Order == cell.UnknownOrder {
		im.Order, err = im.findDateOrder(ctx)
	}
	if im.lacksZone {
		err = errors.Join(err, im.requireZones(ctx))
	}
	return err
}

func (im *Import) dateOf(row sheet.Row) string {
	if dates := im.Values(row.Cells, columns.Date); len(dates) > 0 {
		return dates[0].Text
	}
	return ""
}

func (im *Import) requireZones(ctx context.Context) error {
	for row, err := range im.table.Rows(ctx) {
		if err != nil {
			return err
		}
		if im.NeedsZone(row.Cells) {
			example := map[string]string{"US": "America/Chicago", "CD": "Africa/Kinshasa"}[im.Country]
			return fmt.Errorf("line %d: the date %.60q names no time zone, and no one zone serves most of %s: "+
				"name the file's, such as --timezone %s", row.Line, im.dateOf(row), im.Country, example)
		}
	}
	return nil
}

// findDateOrder returns the order of day and month that the file's own dates prove. It never guesses.
func (im *Import) findDateOrder(ctx context.Context) (cell.DateOrder, error) {
	proven := map[cell.DateOrder]bool{}
	var doubt error
	for row, err := range im.table.Rows(ctx) {
		if err != nil {
			return cell.UnknownOrder, err
		}
		_, proves, err := cell.ParseMoment(im.dateOf(row), cell.UnknownOrder)
		proven[proves] = true
		if doubt == nil && errors.Is(err, cell.ErrAmbiguous) {
			doubt = fmt.Errorf("line %d: the date %.60q %w: pass --date-order %s or --date-order %s",
				row.Line, im.dateOf(row), err, cell.DayFirst, cell.MonthFirst)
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
	for row, err := range table.Rows(ctx) {
		if err != nil {
			return nil, err
		}
		if row.Fault == "" && !sampler.Add(row.Cells) {
			break
		}
	}
	return sampler.Samples, nil
}
