package sheet

import (
	"cmp"
	"encoding/xml"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// formulas collects the formulas that a program wrote and no spreadsheet has calculated.
// excelize reads them as empty cells,
// and would load a whole sheet to show one.
type formulas struct {
	// byPart has them by the file name of their sheet, and then by row.
	byPart map[string]map[int][]formula
	// relations is by a sheet's name, and targets by relation.
	relations, targets map[string]string

	part, element string
	row           int
	cell          formulaCell
}

type formula struct {
	column int
	text   string
}

type formulaCell struct {
	hasFormula, hasValue, isText bool
	formula, value               string
}

func newFormulas() *formulas {
	return &formulas{byPart: map[string]map[int][]formula{}, relations: map[string]string{}, targets: map[string]string{}}
}

func (f *formulas) beginPart(name string) { f.part, f.row = path.Base(name), 0 }

func (f *formulas) ofSheet(name string) map[int][]formula {
	return f.byPart[f.targets[f.relations[name]]]
}

func (f *formulas) see(token xml.Token, column int) {
	switch token := token.(type) {
	case xml.StartElement:
		f.start(token)
	case xml.CharData:
		if f.element == "f" {
			f.cell.formula += string(token)
		} else if f.cell.hasFormula && (f.element == "v" || f.element == "t") {
			f.cell.value += string(token)
		}
	case xml.EndElement:
		f.element = ""
		if token.Name.Local != "c" || !f.cell.isUncalculated() {
			return
		}
		if f.byPart[f.part] == nil {
			f.byPart[f.part] = map[int][]formula{}
		}
		f.byPart[f.part][f.row] = append(f.byPart[f.part][f.row], formula{column: column - 1, text: f.cell.formula})
	}
}

func (f *formulas) start(element xml.StartElement) {
	f.element = element.Name.Local
	switch f.element {
	case "c":
		f.cell = formulaCell{isText: attribute(element, "t") == "str"}
	case "f":
		f.cell.hasFormula = true
	case "v":
		f.cell.hasValue = true
	case "row":
		number, _ := strconv.Atoi(attribute(element, "r"))
		f.row = cmp.Or(number, f.row+1)
	case "sheet":
		f.relations[attribute(element, "name")] = attribute(element, "id")
	case "Relationship":
		if strings.HasPrefix(f.part, "workbook") {
			f.targets[attribute(element, "Id")] = strings.ToLower(path.Base(attribute(element, "Target")))
		}
	}
}

// isUncalculated allows for a formula whose result is an empty text, and for the 0 that some programs write in place of a result.
func (c formulaCell) isUncalculated() bool {
	if !c.hasFormula || (c.value != "" && c.value != "0") {
		return false
	}
	_, isLiteral := literalOf(c.formula)
	return isLiteral || (c.value == "" && (!c.isText || !c.hasValue))
}

const quoted = `"(?:[^"]|"")*"`

var (
	quotedText  = regexp.MustCompile(quoted)
	joinedTexts = regexp.MustCompile(`^` + quoted + `(?:\s*&\s*` + quoted + `)*$`)
	hyperlink   = regexp.MustCompile(`(?i)^HYPERLINK\(\s*(` + quoted + `)\s*(?:[,;]\s*(` + quoted + `)\s*)?\)$`)
	// typedPhone is what a spreadsheet takes for a sum, because of its plus sign.
	typedPhone = regexp.MustCompile(`^(?:\d+|\+[\d ()-]+)$`)
)

func literalOf(formula string) (text string, isLiteral bool) {
	unquote := func(texts ...string) (joined string) {
		for _, part := range texts {
			if part != "" {
				joined += strings.ReplaceAll(part[1:len(part)-1], `""`, `"`)
			}
		}
		return joined
	}
	formula = strings.TrimPrefix(strings.TrimSpace(formula), "=")
	if parts := hyperlink.FindStringSubmatch(formula); parts != nil {
		target, label := unquote(parts[1]), unquote(parts[2])
		// A label such as "Write" says less than its address.
		if (strings.HasPrefix(target, "mailto:") || strings.HasPrefix(target, "tel:")) &&
			!strings.ContainsAny(label, "@0123456789") {
			label = ""
		}
		return cmp.Or(label, target), true
	}
	if joinedTexts.MatchString(formula) {
		return unquote(quotedText.FindAllString(formula, -1)...), true
	}
	return formula, typedPhone.MatchString(formula)
}

// with puts in each cell its formula's literal, or else the formula.
func (r Row) with(uncalculated []formula) Row {
	for _, f := range uncalculated {
		r.Cells = append(r.Cells, make([]string, max(f.column+1-len(r.Cells), 0))...)
		text, isLiteral := literalOf(f.text)
		r.Cells[f.column] = text
		if !isLiteral {
			r.Cells[f.column] = "=" + text
			r.Uncalculated = append(r.Uncalculated, f.column)
		}
	}
	return r
}

// CellName returns what a spreadsheet calls one of the row's cells, such as C2.
func (r Row) CellName(position int) string {
	name, _ := excelize.CoordinatesToCellName(position+1, r.Line) // they came from a workbook
	return name
}
