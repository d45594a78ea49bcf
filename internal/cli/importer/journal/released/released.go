// Package released reads a file as the releases with journal formats 1 and 2 did. Their journals name a row by a
// digest of what they made of it, so a load that they began can resume only through their own mappings.
//
// The code repeats much of today's mapping on purpose, and must never be improved. Only package journal may use it.
package released

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/cli/importer/sheet"
	"letsrealty.io/api/pkg/client"
)

// Flags are those of `letsrealty import` that a row's digests depend on.
type Flags struct {
	File, Source, Country string
	Encoding, Sheet       string
	DateOrder, Timezone   string
	Map                   []string
}

// A Reading is what a release may have made of a row.
type Reading struct {
	Key, Content [16]byte
	Event        client.Event
}

// Read calls visit with each reading of each row, and the row's line. A row has several, because the file may have
// grown and the command may have gained flags since the load began.
func Read(ctx context.Context, flags Flags, visit func(line int, r Reading)) error {
	all := parseOverrides(flags.Map)
	tried := [][]override{all}
	for n := range all {
		if tried = append(tried, all[:n]); n > 0 {
			tried = append(tried, all[n:])
		}
	}
	for _, overrides := range tried {
		if err := readWith(ctx, flags, overrides, visit); err != nil {
			return err
		}
	}
	return nil
}

func readWith(ctx context.Context, flags Flags, overrides []override, visit func(int, Reading)) error {
	table, err := sheet.Open(flags.File, sheet.Options{
		Encoding: flags.Encoding, Sheet: flags.Sheet, AsReleased: true,
		Score:    func(cells []string) int { return scoreHeader(cells, overrides) },
		IsRecord: func(header []string) func([]string) bool { return isRecordUnder(header, overrides) },
	})
	if errors.Is(err, sheet.ErrUnavailable) {
		return err
	}
	if err != nil {
		return nil // The releases refused the file with these flags, and so loaded none of it.
	}
	defer table.Close()
	firstZone, firstErr := time.LoadLocation(cmp.Or(flags.Timezone, soleZone(flags.Country), "UTC"))
	first, orderErr := firstMappingOf(ctx, table, flags, overrides)
	seconds, secondErr := secondMappingsOf(ctx, table, flags, overrides)
	if err := cmp.Or(firstErr, orderErr, secondErr); err != nil {
		return err
	}
	for row, err := range table.Rows() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if row.Fault != "" {
			continue
		}
		if row.Line > first.header.Line {
			visit(row.Line, first.record(row, flags.Source, flags.Country, firstZone))
		}
		for _, second := range seconds {
			if reading, ok := second.convert(row); ok {
				visit(row.Line, reading)
			}
		}
	}
	return nil
}

func firstMappingOf(
	ctx context.Context,
	table *sheet.Table,
	flags Flags,
	overrides []override,
) (m *firstMapping, err error) {
	top := table.Top
	if len(top) == 0 {
		top = []sheet.Row{table.Header}
	}
	m = newFirstMapping(top, overrides)
	m.order, err = findDateOrder(ctx, table, flags, m.dateCell)
	return m, err
}

func secondMappingsOf(
	ctx context.Context,
	table *sheet.Table,
	flags Flags,
	overrides []override,
) ([]*converter, error) {
	zone, zoneErr := time.LoadLocation(cmp.Or(flags.Timezone, mainZone(flags.Country), "UTC"))
	samples, err := sampleColumns(ctx, table)
	if err = cmp.Or(zoneErr, err); err != nil {
		return nil, err
	}
	var converters []*converter
	for _, samples := range earlierSamples(table.Header.Cells, samples, flags.Country) {
		c := &converter{source: flags.Source, country: flags.Country, zone: zone}
		c.mapping = newMapping(table.Header.Cells, samples, overrides, flags.Country)
		c.order, err = findDateOrder(ctx, table, flags, func(row sheet.Row) string {
			if dates := c.cells(row.Cells, fieldDate); len(dates) > 0 {
				return dates[0].text
			}
			return ""
		})
		if err != nil {
			return nil, err
		}
		converters = append(converters, c)
	}
	return converters, nil
}

// earlierSamples returns the samples, and those that the file could have given when it had other rows. They differ
// in the columns where some cells bear out the header and some do not.
func earlierSamples(header []string, samples []sample, country string) [][]sample {
	const maxVersions = 32
	versions, clean := [][]sample{samples}, cleanerOf(header)
	for i, s := range samples {
		g := guessFrom(clean(header[i]))
		verdict := s.confirm(g, country)
		dissenting := slices.DeleteFunc(
			slices.Clone(s),
			func(text string) bool { return sample{text}.confirm(g, country) == verdict },
		)
		if len(dissenting) == 0 || len(versions) == maxVersions {
			continue
		}
		for _, version := range versions {
			other := slices.Clone(version)
			other[i] = dissenting
			versions = append(versions, other)
		}
	}
	return versions
}

// findDateOrder returns the order that the flag gives or the file's dates prove. Without one, the releases loaded no
// row whose date needed it.
func findDateOrder(
	ctx context.Context,
	table *sheet.Table,
	flags Flags,
	dateOf func(sheet.Row) string,
) (dateOrder, error) {
	if flags.DateOrder != "" {
		return dateOrder(strings.ToLower(flags.DateOrder)), nil
	}
	proven := map[dateOrder]bool{}
	for row, err := range table.Rows() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return unknownOrder, err
		}
		_, proves, _ := parseMoment(dateOf(row), unknownOrder)
		proven[proves] = true
	}
	switch {
	case proven[dayFirst] == proven[monthFirst]:
		return unknownOrder, nil
	case proven[dayFirst]:
		return dayFirst, nil
	}
	return monthFirst, nil
}

func digestOf(values ...any) [16]byte {
	encoded, _ := json.Marshal(values) // text, times and maps of text, which it sorts
	sum := sha256.Sum256(encoded)
	return [16]byte(sum[:16])
}
