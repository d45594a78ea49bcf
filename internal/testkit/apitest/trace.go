package apitest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
)

// Traces returns the items of every table that hold one of the texts, with compressed bodies opened.
func (d *Deployment) Traces(texts ...string) (found []string) {
	d.t.Helper()
	for _, table := range []string{d.Tables.Keys, d.Tables.Leads, d.Tables.Limits, d.Tables.Idempotency} {
		for _, item := range d.Items(d.t, table) {
			var values map[string]any
			if err := attributevalue.UnmarshalMap(item, &values); err != nil {
				d.t.Fatal(err)
			}
			for name, value := range values {
				if raw, isBinary := value.([]byte); isBinary {
					if opened, err := gzip.NewReader(bytes.NewReader(raw)); err == nil {
						raw, _ = io.ReadAll(opened)
					}
					values[name] = string(raw)
				}
			}
			whole := fmt.Sprint(values)
			for _, text := range texts {
				if strings.Contains(whole, text) {
					found = append(found, table+" "+whole)
					break
				}
			}
		}
	}
	return found
}

// WantNoTrace fails the test if any table holds one of the texts.
func (d *Deployment) WantNoTrace(texts ...string) {
	d.t.Helper()
	if found := d.Traces(texts...); len(found) > 0 {
		d.t.Errorf("%d items still hold one of %q, such as %.900s", len(found), texts, found[0])
	}
}
