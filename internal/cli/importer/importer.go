// Package importer loads a CRM export through the API, once, however often it is interrupted.
package importer

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"letsrealty.io/api/internal/cli/importer/cell"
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
	// Now tells the dates that are still to come. The default is the machine's time.
	Now time.Time
}

// An Import is a file that has been understood and is ready to be planned or loaded.
type Import struct {
	convert.Converter
	table       *sheet.Table
	journal     *journal.Journal
	rejectsPath string
	apiKeyID    string
	perMinute   int
	now         time.Time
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
	im.now = cmp.Or(opts.Now, time.Now())
	if opts.Rate > 0 {
		im.perMinute, im.spacing = min(im.perMinute, opts.Rate), time.Minute/time.Duration(opts.Rate)
	}
	// The machine's own zone is never used, so that a load resumed elsewhere sends the same times.
	mainZone, isOneOfSeveral := cell.MainZone(im.Country)
	if im.Zone, err = time.LoadLocation(cmp.Or(opts.Timezone, mainZone, "UTC")); err != nil {
		return fmt.Errorf("--timezone must be a name such as America/Costa_Rica: %w", err)
	}
	im.zoneIsGuessed = opts.Timezone == "" && isOneOfSeveral
	return nil
}
