// Package audit checks agencies' stored data for an operator, and shows how far it has come.
package audit

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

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
	outcome := "--repair puts it right."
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

// Run audits the agencies. After an error, the report has what was found and repaired until then.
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
		id, shown := agency.ID, time.Time{}
		options.Progress = func(items int) {
			if report.Items += items; time.Since(shown) > 2*time.Second {
				shown = time.Now()
				fmt.Fprintf(progress, "agency %d of %d, %s: %d items checked so far\n", i+1, len(agencies), id, report.Items)
			}
		}
		stored, err := open(agency)
		if err != nil {
			return report, err
		}
		err = stored.Audit(ctx, options, func(fault audit.Fault) {
			fault.IDs = append([]string{}, fault.IDs...)
			if report.Faults = append(report.Faults, Finding{AgencyID: id, Fault: fault}); !fault.Repaired {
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
