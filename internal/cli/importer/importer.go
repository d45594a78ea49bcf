// Package importer imports a CRM export through the API. Each row is imported once, however often the import is
// interrupted or repeated.
//
// [Open] works out what the columns are, and asks the server what has been imported and erased. [Import.Plan] then
// says what would happen to each row, and [Import.Load] sends the rows.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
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
	// EarlierRows is "skip" or "send". It decides about rows that an import without external ids may have sent.
	EarlierRows string
	// API is asked what has been imported. It is nil for a dry run without the API.
	API *client.Client
	// Rate is the most rows to send in a minute. 0 means as many as the limit allows.
	Rate int
	// Now decides which dates are in the future. The default is the machine's time.
	Now time.Time
}

// An Import is an open file whose columns have been mapped. It is ready to be planned or loaded.
type Import struct {
	convert.Converter
	table                    *sheet.Table
	history                  history
	path, rejectsPath        string
	update, allowOtherSource bool
	// cannotRead is true for an ingest key, which may not ask what has been imported.
	cannotRead bool
	// readDifferently has the ids of the earlier imports that read rows of this file in another way.
	readDifferently map[string]bool
	perMinute       int
	now             time.Time
	// spacing is the least time between two rows, from --rate.
	spacing time.Duration
	// zoneIsGuessed is true if the time zone is the main one of a country that has several.
	zoneIsGuessed bool
	// lacksZone is true if the country has no main time zone, so that each date must name its own.
	lacksZone bool
}

// Open reads a file's header, decides how to read its rows, and asks the API which of them have been imported.
// The caller's own description, me, is nil for a dry run without the API.
func Open(ctx context.Context, opts Options, me *client.Me) (*Import, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	im := &Import{
		Converter:        convert.Converter{Source: strings.TrimSpace(opts.Source), Order: opts.dateOrder()},
		path:             opts.File,
		rejectsPath:      cmp.Or(opts.Rejects, rejectsPath(opts.File)),
		update:           opts.Update,
		allowOtherSource: opts.AllowOtherSource,
		readDifferently:  map[string]bool{},
		now:              cmp.Or(opts.Now, time.Now()),
	}
	im.chooseRate(opts.Rate, me)
	if err := im.chooseCountry(opts.Country, me); err != nil {
		return nil, err
	}
	if err := im.chooseZone(opts.Timezone); err != nil {
		return nil, err
	}
	if err := im.openTable(ctx, opts); err != nil {
		return nil, fmt.Errorf("%s: %w", opts.File, err)
	}
	if opts.API != nil {
		if err := im.readHistory(ctx, opts, me); err != nil {
			im.Close()
			return nil, fmt.Errorf("%s: %w", opts.File, err)
		}
	}
	return im, nil
}

// Close releases the file.
func (im *Import) Close() { im.table.Close() }

func (o Options) dateOrder() cell.DateOrder { return cell.DateOrder(strings.ToLower(o.DateOrder)) }

func (o Options) check() error {
	source := strings.TrimSpace(o.Source)
	if source == "" || !utf8.ValidString(source) || utf8.RuneCountInString(source) > client.MaxSourceLength {
		return fmt.Errorf("--source must have 1 to %d characters", client.MaxSourceLength)
	}
	if order := o.dateOrder(); order != cell.UnknownOrder && order != cell.DayFirst && order != cell.MonthFirst {
		return fmt.Errorf("--date-order must be %s or %s", cell.DayFirst, cell.MonthFirst)
	}
	if o.EarlierRows != "" && o.EarlierRows != "skip" && o.EarlierRows != "send" {
		return errors.New("--earlier-rows must be skip or send")
	}
	if o.Journal != "" {
		if _, err := os.Stat(o.Journal); err != nil {
			return fmt.Errorf("--journal %s: %w", o.Journal, errors.Unwrap(err))
		}
	}
	return nil
}

func (im *Import) chooseRate(rate int, me *client.Me) {
	const defaultIngestQuota = 60
	im.perMinute = defaultIngestQuota
	if me != nil {
		for _, policy := range me.Policies {
			if policy.Budget == "ingest" && policy.WindowSeconds == 60 {
				im.perMinute = policy.Quota
			}
		}
	}
	if rate > 0 {
		im.perMinute = min(im.perMinute, rate)
		im.spacing = time.Minute / time.Duration(rate)
	}
}

func (im *Import) chooseCountry(code string, me *client.Me) (err error) {
	if code != "" {
		if im.Country, err = contact.Country(code); err != nil {
			return err
		}
	}
	if me == nil {
		return nil
	}
	if im.Country != "" && im.Country != me.Agency.Country {
		return fmt.Errorf("--country is %s, but the API reads this agency's phones in %s", im.Country, me.Agency.Country)
	}
	im.Country = me.Agency.Country
	return nil
}

// chooseZone never uses the machine's own time zone, so that an import that is resumed elsewhere sends the same times.
func (im *Import) chooseZone(name string) (err error) {
	mainZone, hasSeveral := cell.MainZone(im.Country)
	im.Zone, err = time.LoadLocation(cmp.Or(name, mainZone, "UTC"))
	if err != nil {
		return fmt.Errorf("--timezone must be a name such as America/Costa_Rica: %w", err)
	}
	if name == "" && hasSeveral {
		im.zoneIsGuessed = mainZone != ""
		im.lacksZone = mainZone == ""
	}
	return nil
}
