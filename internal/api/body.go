package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads/lead"
)

// Payload hands a handler its body unread. Huma's own decoding cannot treat blank fields as absent, and would
// answer before the checks that need the agency's country, so one error could not name every bad field.
type Payload struct {
	method, contentType, contentEncoding string
	body                                 io.Reader
}

// Resolve implements huma.Resolver.
func (p *Payload) Resolve(ctx huma.Context) []error {
	p.method = ctx.Method()
	p.contentType = ctx.Header("Content-Type")
	p.contentEncoding = ctx.Header("Content-Encoding")
	p.body = ctx.BodyReader()
	return nil
}

// text returns the body, or the reason why it cannot be JSON text.
func (p Payload) text() ([]byte, error) {
	mediaType, _, _ := mime.ParseMediaType(p.contentType)
	// A correction is a JSON merge patch (RFC 7396), so that type is right for it too.
	if mediaType != "application/json" && (p.method != http.MethodPatch || mediaType != "application/merge-patch+json") {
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
		return nil, invalid(lead.FieldError{Field: "body", Message: "must be encoded in UTF-8"})
	}
	return raw, nil
}

// A cleanUp rewrites the null and blank values of a parsed body, before the body is validated.
type cleanUp func(registry huma.Registry, schema *huma.Schema, value any)

// decodeValid is decode for a handler that has no faults of its own to add.
func decodeValid[T any](p Payload, registry huma.Registry, clean cleanUp) (T, error) {
	value, faults, err := decode[T](p, registry, clean)
	if len(faults) > 0 {
		return value, invalid(faults...)
	}
	return value, err
}

// decode reads as much of the body into a T as it can. Missing, unknown and wrongly typed fields come back as
// faults and not as an error, so that the handler can report them together with bad values.
func decode[T any](p Payload, registry huma.Registry, clean cleanUp) (value T, faults []lead.FieldError, err error) {
	raw, err := p.text()
	if err != nil {
		return value, nil, err
	}
	parsed, err := parseObject(raw)
	if err != nil {
		return value, nil, err
	}
	schema := registry.SchemaFromRef(schemaPrefix + reflect.TypeFor[T]().Name())
	clean(registry, schema, parsed)
	var result huma.ValidateResult
	huma.Validate(registry, schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, parsed, &result)
	cleaned, _ := json.Marshal(parsed)  // it has just been parsed
	_ = json.Unmarshal(cleaned, &value) // skips the values of a wrong type, which are among the faults
	return value, fieldErrors(result.Errors), nil
}

// parseObject parses one JSON object, and keeps its numbers as they were written.
func parseObject(raw []byte) (map[string]any, error) {
	// Unlike a Decoder, Unmarshal also refuses text after the value.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(raw, new(json.RawMessage))); ok {
		message := fmt.Sprintf("must be JSON, but has %v at byte %d", syntax, syntax.Offset)
		return nil, invalid(lead.FieldError{Field: "body", Message: message})
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var object map[string]any
	if err := decoder.Decode(&object); err != nil || object == nil {
		return nil, invalid(lead.FieldError{Field: "body", Message: "must be a JSON object"})
	}
	return object, nil
}

// dropBlanks removes the known members that are null or blank. Unknown ones stay, to be refused. In a map of
// texts, a number or a boolean becomes the text that was sent.
func dropBlanks(registry huma.Registry, schema *huma.Schema, value any) {
	if schema.Ref != "" {
		schema = registry.SchemaFromRef(schema.Ref)
	}
	members, _ := value.(map[string]any)
	anyMember, _ := schema.AdditionalProperties.(*huma.Schema)
	for name, member := range members {
		memberSchema := cmp.Or(schema.Properties[name], anyMember)
		text, isText := member.(string)
		entries, isList := member.([]any)
		_, isNumber := member.(json.Number)
		_, isBoolean := member.(bool)
		switch {
		case memberSchema == nil:
		case anyMember != nil && (isNumber || isBoolean):
			members[name] = fmt.Sprint(member)
		case member == nil || (isText && strings.TrimSpace(text) == ""):
			delete(members, name)
		case isList && len(entries) == 0 && memberSchema.Type == huma.TypeArray:
			delete(members, name)
		case isList:
			blankNullEntries(entries)
		default:
			dropBlanks(registry, memberSchema, member)
		}
	}
}

// dropBlanksButLists is dropBlanks for a body in which an empty list says "none".
func dropBlanksButLists(registry huma.Registry, schema *huma.Schema, value any) {
	members, _ := value.(map[string]any)
	sent := maps.Clone(members)
	dropBlanks(registry, schema, value)
	for name, member := range sent {
		if _, isList := member.([]any); isList {
			members[name] = member
		}
	}
}

// emptyNulls makes each known member that is null empty, because in a correction null removes a value.
func emptyNulls(_ huma.Registry, schema *huma.Schema, value any) {
	members, _ := value.(map[string]any)
	for name, member := range members {
		switch memberSchema := schema.Properties[name]; {
		case memberSchema == nil:
		case member == nil && memberSchema.Type == huma.TypeArray:
			members[name] = []any{}
		case member == nil:
			members[name] = ""
		default:
			entries, _ := member.([]any)
			blankNullEntries(entries)
		}
	}
}

// blankNullEntries keeps a list's length, so that an error names the position that the caller sent.
func blankNullEntries(entries []any) {
	for i, entry := range entries {
		if entry == nil {
			entries[i] = ""
		}
	}
}
