package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"letsrealty.io/api/internal/leads"
)

// Payload hands a handler its body unread. Huma's own decoding cannot treat blank fields as absent, and would
// answer before the checks that need the agency's country, so one error could not name every bad field.
type Payload struct {
	contentType, contentEncoding string
	body                         io.Reader
}

// Resolve implements huma.Resolver.
func (p *Payload) Resolve(ctx huma.Context) []error {
	p.contentType, p.contentEncoding, p.body = ctx.Header("Content-Type"), ctx.Header("Content-Encoding"), ctx.BodyReader()
	return nil
}

// text returns the body, or the reason why it cannot be JSON text.
func (p Payload) text() ([]byte, error) {
	if mediaType, _, _ := mime.ParseMediaType(p.contentType); mediaType != "application/json" {
		return nil, newProblem(codeUnsupportedMediaType, "Send the body with Content-Type: application/json.")
	}
	raw, _ := io.ReadAll(p.body) // the idempotency guard has already read it into memory
	raw = bytes.TrimPrefix(raw, []byte("\uFEFF"))
	compression := strings.ToLower(p.contentEncoding)
	if bytes.HasPrefix(raw, []byte("\x1f\x8b")) {
		compression = "gzip"
	}
	if slices.Contains([]string{"gzip", "deflate", "br", "zstd", "compress"}, compression) && !json.Valid(raw) {
		detail := fmt.Sprintf("The body is compressed with %q. Send plain JSON, without Content-Encoding.", compression)
		return nil, newProblem(codeUnsupportedMediaType, detail)
	}
	if !utf8.Valid(raw) {
		return nil, invalid(leads.FieldError{Field: "body", Message: "must be encoded in UTF-8"})
	}
	return raw, nil
}

// decode reads as much of the body into a T as it can. Missing, unknown and wrongly typed fields come back as
// faults and not as an error, so that the handler can report them together with bad values.
func decode[T any](p Payload, registry huma.Registry) (value T, faults []leads.FieldError, err error) {
	raw, err := p.text()
	if err != nil {
		return value, nil, err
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

// fieldErrors turns huma's errors into ours, which name the field at fault and leave out the value that was sent.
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
		faults = append(faults, fault)
	}
	return faults
}
