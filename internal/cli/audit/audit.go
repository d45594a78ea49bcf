// Package audit runs `letsrealty audit`. It checks one agency's stored leads after another, shows its progress, and
// collects the faults in a report.
package audit

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/audit"
)

// A Finding is a fault in one agency's data.
type Finding struct {
	AgencyID string `json:"agency_id"`
	audit.Fault
}

func (f Finding) String() string {
	outcome := "--repair can fix this."
	if f.Repaired {
		outcome = "Repaired."
	} else if f.Advice != "" {
		outcome = "No automatic repair: " + f.Advice
	}
	return fmt.Sprintf("%s %s %s: %s %s", f.AgencyID, f.Kind, strings.Join(f.IDs, " "), f.Detail, outcome)
}

// A Report is the result of an audit.
type Report struct {
	Agencies int       `json:"agencies"`
	Items    int       `json:"items"`
	Faults   []Finding `json:"faults"`
	// Left counts the faults that were not repaired.
	Left int `json:"left"`
}

func (r Report) String() string {
	return fmt.Sprintf("Items checked: %d. Agencies: %d. Faults: %d, repaired: %d, left: %d.",
		r.Items, r.Agencies, len(r.Faults), len(r.Faults)-r.Left, r.Left)
}

// Run audits the leads that open returns for each agency, and repairs what it can if repair is set. After an error,
// the report lists the faults that were found and repaired until then.
func Run(
	ctx context.Context,
	open func(accounts.Agency) (leads.Agency, error),
	agencies []accounts.Agency,
	repair bool,
	progress io.Writer,
) (Report, error) {
	report := Report{Faults: []Finding{}}
	options := audit.Options{Repair: repair, ErasureTime: api.Timeout}
	for i, agency := range agencies {
		id := agency.ID
		showProgress := rate.Sometimes{Interval: 2 * time.Second}
		options.Progress = func(items int) {
			report.Items += items
			showProgress.Do(func() {
				fmt.Fprintf(progress, "agency %d of %d, %s: %d items checked so far\n", i+1, len(agencies), id, report.Items)
			})
		}
		stored, err := open(agency)
		if err != nil {
			return report, err
		}
		err = stored.Audit(ctx, options, func(fault audit.Fault) {
			fault.IDs = append([]string{}, fault.IDs...) // so that JSON shows [] and not null
			report.Faults = append(report.Faults, Finding{AgencyID: id, Fault: fault})
			if !fault.Repaired {
				report.Left++
			}
		})
		if err != nil {
			return report, fmt.Errorf("the audit is incomplete: %s: %w", id, err)
		}
		report.Agencies++
	}
	return report, nil
}
