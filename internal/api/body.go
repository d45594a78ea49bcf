package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"letsrealty.io/api/internal/leads"
)

// Payload gives an operation its body unread. Huma's own reading would stop short of
// the checks that need the agency, and cannot treat blank fields as absent.
type Payload struct {
	contentType string
	body        io.Reader
}

// Resolve implements huma.Resolver.
func (p *Payload) Resolve(ctx huma.Context) []error {
	p.contentType, p.body = ctx.Header("Content-Type"), ctx.BodyReader()
	return nil
}

// decode reads the body as a T, as far as it can. It returns the faults of its shape
// apart, so that they can be reported together with those of its values.
func decode[T any](p Payload, registry huma.Registry) (value T, faults []leads.FieldError, err error) {
	if mediaType, _, _ := mime.ParseMediaType(p.contentType); mediaType != "application/json" {
		return value, nil, newProblem(http.StatusUnsupportedMediaType, "unsupported_media_type", "Send the body with Content-Type: application/json.")
	}
	raw, _ := io.ReadAll(p.body) // the idempotency guard has it in memory
	raw = bytes.TrimPrefix(raw, []byte("\uFEFF"))
	if !utf8.Valid(raw) {
		return value, nil, invalid(leads.FieldError{Field: "body", Message: "must be encoded in UTF-8"})
	}
	var parsed any
	err = json.Unmarshal(raw, &parsed)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return value, nil, invalid(leads.FieldError{Field: "body", Message: fmt.Sprintf("must be JSON, but has %v at byte %d", syntax, syntax.Offset)})
	}
	if _, isObject := parsed.(map[string]any); !isObject || err != nil {
		return value, nil, invalid(leads.FieldError{Field: "body", Message: "must be a JSON object whose values are text or objects"})
	}

	schema := registry.SchemaFromRef(schemaPrefix + reflect.TypeFor[T]().Name())
	dropBlanks(registry, schema, parsed)
	var result huma.ValidateResult
	huma.Validate(registry, schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, parsed, &result)
	cleaned, _ := json.Marshal(parsed)  // it has just been parsed
	_ = json.Unmarshal(cleaned, &value) // skips the values of a wrong type, which are among the faults
	return value, fieldErrors(result.Errors), nil
}

// dropBlanks removes the known members that are null or blank. Unknown ones stay, to be refused.
func dropBlanks(registry huma.Registry, schema *huma.Schema, value any) {
	if schema.Ref != "" {
		schema = registry.SchemaFromRef(schema.Ref)
	}
	members, _ := value.(map[string]any)
	anyMember, _ := schema.AdditionalProperties.(*huma.Schema)
	for name, member := range members {
		memberSchema := cmp.Or(schema.Properties[name], anyMember)
		text, isText := member.(string)
		switch {
		case memberSchema == nil:
		case member == nil || (isText && strings.TrimSpace(text) == ""):
			delete(members, name)
		default:
			dropBlanks(registry, memberSchema, member)
		}
	}
}

// fieldErrors restates huma's errors by the field at fault, without the values sent.
func fieldErrors(errs []error) []leads.FieldError {
	var faults []leads.FieldError
	for _, err := range errs {
		detail, ok := errors.AsType[*huma.ErrorDetail](err)
		if !ok {
			continue
		}
		fault := leads.FieldError{Field: strings.TrimPrefix(detail.Location, "query."), Message: detail.Message}
		var missing string
		if n, _ := fmt.Sscanf(detail.Message, validation.MsgExpectedRequiredProperty, &missing); n == 1 {
			fault = leads.FieldError{Field: strings.TrimPrefix(fault.Field+"."+missing, "."), Message: "is required"}
		} else if detail.Message == validation.MsgUnexpectedProperty {
			fault.Message = "is not a known field"
		}
		faults = mergeFaults(faults, fault)
	}
	return faults
}

// mergeFaults adds the faults of fields that have none yet.
func mergeFaults(faults []leads.FieldError, more ...leads.FieldError) []leads.FieldError {
	for _, fault := range more {
		if !slices.ContainsFunc(faults, func(f leads.FieldError) bool { return f.Field == fault.Field }) {
			faults = append(faults, fault)
		}
	}
	return faults
}
