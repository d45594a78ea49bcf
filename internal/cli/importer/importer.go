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
	"letsrealty.io/api/internal/cli/importer/convert"
	"letsrealty.io/api/internal/cli/importer/sheet"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/pkg/client"
)

// Options are the flags of `letsrealty import`.
type Options struct {
	File, Source        string
	Map                 []string
	NoHeader            bool
	Encoding, Sheet     string
	DateOrder, Timezone string
	// Country stands in for the agency's in a dry run without the API.
	Country                  string
	Journal, Rejects         string
	Update, AllowOtherSource bool
	// EarlierRows is "skip" or "send", for the rows that a load without external ids may have sent.
	EarlierRows string
	// API is asked what has been loaded. It is nil for a dry run without one.
	API *client.Client
	// Rate is the most rows to send in a minute. 0 means as many as the limit allows.
	Rate int
	// Now tells the dates that are still to come. The default is the machine's time.
	Now time.Time
}

// An Import is a file that has been understood and is ready to be planned or loaded.
type Import struct {
	convert.Converter
	table                    *sheet.Table
	known                    known
	rejectsPath              string
	update, allowOtherSource bool
	// isBlind tells that the key may not ask what has been loaded.
	isBlind bool
	// misread has the ids of the loads that read rows of this file in another way.
	misread   map[string]bool
	perMinute int
	now       time.Time
	// spacing is the least time between two rows, from --rate.
	spacing time.Duration
	// zoneIsGuessed tells that the zone is the main one of a country that has several.
	zoneIsGuessed bool
	// lacksZone tells that a date must name its own.
	lacksZone bool
}

// Open reads the header, settles how to read the rows, and asks which are loaded. Me is nil for a dry run without the API.
func Open(ctx context.Context, opts Options, me *client.Me) (*Import, error) {
	im := &Import{
		rejectsPath: cmp.Or(opts.Rejects, rejectsPath(opts.File)), perMinute: 60,
		update: opts.Update, allowOtherSource: opts.AllowOtherSource, misread: map[string]bool{},
	}
	if err := im.configure(opts, me); err != nil {
		return nil, err
	}
	if err := im.openTable(ctx, opts); err != nil {
		return nil, fmt.Errorf("%s: %w", opts.File, err)
	}
	if opts.API != nil {
		if err := im.ask(ctx, opts, me); err != nil {
			im.Close()
			return nil, fmt.Errorf("%s: %w", opts.File, err)
		}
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
	if opts.EarlierRows != "" && opts.EarlierRows != "skip" && opts.EarlierRows != "send" {
		return errors.New("--earlier-rows must be skip or send")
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
		im.Country = me.Agency.Country
		for _, policy := range me.Policies {
			if policy.Budget == "ingest" && policy.WindowSeconds == 60 {
				im.perMinute = policy.Quota
			}
		}
	}
	im.now = cmp.Or(opts.Now, time.Now())
	if opts.Rate > 0 {
		im.perMinute, im.spacing = min(im.perMinute, opts.Rate), time.Minute/time.Duration(opts.Rate)
	}
	// The machine's own zone is never used, so that a load resumed elsewhere sends the same times.
	mainZone, isOneOfSeveral := cell.MainZone(im.Country)
	if im.Zone, err = time.LoadLocation(cmp.Or(opts.Timezone, mainZone, "UTC")); err != nil {
		return fmt.Errorf("--timezone must be a name such as America/Costa_Rica: %w", err)
	}
	im.zoneIsGuessed, im.lacksZone = opts.Timezone == "" && isOneOfSeveral &&
		mainZone != "", opts.Timezone+mainZone == "" &&
		isOneOfSeveral
	return nil
}
