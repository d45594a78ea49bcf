// Package imports lists an agency's imports and undoes them, through the API.
package imports

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/pkg/client"
)

const checksumLength = 3

// NewID returns the id for one run of an import. The id ends in a checksum, so that an import that has already been
// undone can be told from a mistyped id.
func NewID(now time.Time) string {
	id := "imp_" + now.UTC().Format("20060102_150405_") + strings.ToLower(rand.Text()[:6])
	return id + checksumOf(id)
}

func checksumOf(text string) string {
	return fmt.Sprintf("%03x", crc32.ChecksumIEEE([]byte(text))%4096)
}

func hasValidChecksum(id string) bool {
	end := len(id) - checksumLength
	return end > 0 && checksumOf(id[:end]) == id[end:]
}

// An Import summarises the activities that have one import id. Each activity came from a row of a file.
type Import struct {
	ID string `json:"id"`
	// Source and StartedAt come from the first row that was sent.
	Source    string    `json:"source"`
	StartedAt time.Time `json:"started_at"`
	Rows      int       `json:"rows"`
}

func (i *Import) add(row client.Activity) {
	i.Rows++
	if i.Rows == 1 || row.CreatedAt.Before(i.StartedAt) {
		i.ID = row.ImportID
		i.Source = row.Source
		i.StartedAt = row.CreatedAt
	}
}

// List returns the imports that still have rows, oldest first.
func List(ctx context.Context, api *client.Client) ([]Import, error) {
	byID := map[string]Import{}
	for row, err := range api.AllActivities(ctx, client.ActivityFilter{Imported: new(true)}) {
		if err != nil {
			return nil, err
		}
		summary := byID[row.ImportID]
		summary.add(row)
		byID[row.ImportID] = summary
	}
	all := slices.AppendSeq([]Import{}, maps.Values(byID))
	slices.SortFunc(all, func(a, b Import) int {
		return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.ID, b.ID))
	})
	return all, nil
}
