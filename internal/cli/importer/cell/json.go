package cell

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	// contactMember matches the folded names of the members that can hold a contact, or a list of them. An id, a
	// date or an owner's email is under another name.
	contactMember = regexp.MustCompile(`^(?:primary|main|work|home|personal|other)?(?:` +
		`values?|valor|e?mail(?:address(?:es)?|s)?|address|correos?|(?:tele)?phone(?:number)?s?|number|numero|` +
		`tel|telefon[eo]s?|mobile|cell|celular|movil|whatsapp|e164|)\d?$`)
	callingCodeMembers = []string{"countrycode", "dialcode", "callingcode", "countrycallingcode"}
	labelMembers       = strings.Fields("label type tag kind tipo")
	fullNameMembers    = strings.Fields("displayname fullname formatted full name nombre nome value")
	givenNameMembers   = strings.Fields("givenname firstname given first")
	surnameMembers     = strings.Fields("familyname lastname family last surname apellido apellidos sobrenome")
)

// IsStructured reports whether a text starts and ends as a list or an object does.
func IsStructured(text string) bool {
	return len(text) > 1 && slices.Contains([]string{"[]", "{}"}, text[:1]+text[len(text)-1:])
}

var pythonToJSON = strings.NewReplacer("'", `"`, "True", "true", "False", "false", "None", "null")

// decode reads a list or an object. It also takes the lists that Python and PostgreSQL write.
func decode(text string) (value any, ok bool) {
	if !IsStructured(text) {
		return nil, false
	}
	for _, candidate := range []string{text, pythonToJSON.Replace(text)} {
		decoder := json.NewDecoder(strings.NewReader(candidate))
		decoder.UseNumber()
		if json.Valid([]byte(candidate)) && decoder.Decode(&value) == nil {
			return value, true
		}
	}
	if inner := text[1 : len(text)-1]; !strings.ContainsAny(inner, ":[]{}") {
		return strings.ReplaceAll(inner, `"`, ""), true
	}
	return nil, false
}

func textOf(value any) string {
	if number, ok := value.(json.Number); ok {
		return number.String()
	}
	text, _ := value.(string)
	return strings.TrimSpace(text)
}

// memberOf returns the first text that an object has under one of the folded names.
func memberOf(object map[string]any, names []string) (text string) {
	best := len(names)
	for name, value := range object {
		rank := slices.Index(names, Fold(name))
		candidate := textOf(value)
		if rank >= 0 && candidate != "" && (rank < best || (rank == best && candidate < text)) {
			best = rank
			text = candidate
		}
	}
	return text
}

// contactTexts returns the texts in a list or an object that can be contacts.
func (r ContactReader) contactTexts(value any) (texts []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			texts = append(texts, r.contactTexts(item)...)
		}
	case map[string]any:
		if r.IsOthersLabel(memberOf(value, labelMembers)) {
			return nil
		}
		code := strings.TrimPrefix(memberOf(value, callingCodeMembers), "+")
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if folded := Fold(name); folded == "" || !contactMember.MatchString(folded) {
				continue
			}
			for _, text := range r.contactTexts(value[name]) {
				if code != "" && strings.Trim(code, "0123456789") == "" && !strings.ContainsAny(text, "+@") {
					text = "+" + code + " " + text
				}
				texts = append(texts, text)
			}
		}
	default:
		if text := textOf(value); text != "" && !IsPlaceholder(text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// NameIn returns the name in a JSON list or object. If the text is neither, isStructured is false.
func NameIn(text string) (name string, isStructured bool) {
	// A name can be in brackets without being a list.
	if !strings.ContainsAny(text, `"'`) {
		return "", false
	}
	value, ok := decode(text)
	if list, isList := value.([]any); isList && len(list) > 0 {
		value = list[0]
	}
	object, isObject := value.(map[string]any)
	if !isObject {
		return textOf(value), ok
	}
	given, surname := memberOf(object, givenNameMembers), memberOf(object, surnameMembers)
	whole := cmp.Or(memberOf(object, fullNameMembers), given)
	if len(whole)+len(surname) <= MaxNameBytes {
		surname = NotRepeating(whole, surname)
	}
	return strings.TrimSpace(whole + " " + surname), true
}
