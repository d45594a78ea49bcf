// Package layout_test checks the layers of docs/architecture.md: imports only point down, and only internal/app
// constructs stores.
package layout_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"letsrealty.io/api/internal/testkit/repo"
)

const module = "letsrealty.io/api/"

// layers are in order from the top. Folders that share a layer may not import each other.
var layers = [][]string{
	{"test"},
	{"internal/testkit"},
	{"cmd", "functions"},
	{"internal/cli"},
	{"internal/app"},
	{"internal/api", "internal/worker", "internal/migrate"},
	{"internal/webhooks"},
	{"internal/leads", "internal/accounts"},
	{"internal/platform"},
	{"pkg"},
}

// forbidden lists the imports that point down and are still wrong.
var forbidden = []struct {
	from, to string
	except   []string
}{
	{from: "internal/leads", to: "net/http"},
	{from: "internal/leads", to: "pkg/idempotency"},
	{from: "internal/accounts", to: "net/http"},
	{from: "internal/accounts", to: "pkg/idempotency"},
	{from: "internal/cli/importer", to: "internal/api"},
	{from: "internal/cli/importer", to: "internal/app"},
	{from: "internal/cli/importer", to: "internal/accounts"},
	{from: "internal/cli/importer", to: "internal/platform"},
	{
		from:   "internal/cli/importer",
		to:     "internal/leads",
		except: []string{"internal/leads/contact", "internal/leads/match"},
	},
	{from: "internal/leads/lead", to: "context"},
	{from: "internal/leads/lead", to: "internal/platform/dynamo"},
	{from: "functions", to: "internal/cli"},
	{from: "pkg/limits", to: "pkg", except: []string{"pkg/internal", "pkg/limits"}},
	{from: "pkg/idempotency", to: "pkg", except: []string{"pkg/internal", "pkg/idempotency"}},
	{from: "pkg/client", to: "pkg"},
}

const importer = "internal/cli/importer/"

// importerImports says which of the importer's packages each may import.
var importerImports = map[string][]string{
	"sheet":    nil,
	"cell":     nil,
	"columns":  {"cell"},
	"convert":  {"sheet", "cell", "columns"},
	"identity": {"sheet", "cell", "columns", "convert"},
	"earlier":  {"cell", "columns", "identity"},
}

func checkImporterImport(from, to string) error {
	name, isFromImporter := strings.CutPrefix(from, importer)
	target, isToImporter := strings.CutPrefix(to, importer)
	isPure := name == "cell" || name == "columns"
	switch {
	case isFromImporter && isToImporter && !slices.Contains(importerImports[name], target),
		isFromImporter && isPure && slices.Contains([]string{"os", "io", "io/fs", "net/http"}, to):
		return fmt.Errorf("%s may not import %s", from, to)
	}
	return nil
}

func within(pkg, folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") }

func placeOf(pkg string) (layer int, folder string) {
	for layer, folders := range layers {
		if i := slices.IndexFunc(folders, func(folder string) bool { return within(pkg, folder) }); i >= 0 {
			return layer, folders[i]
		}
	}
	return -1, ""
}

// checkImport takes our own packages without the module's prefix.
func checkImport(from, to string) error {
	for _, rule := range forbidden {
		isExcepted := slices.ContainsFunc(rule.except, func(folder string) bool { return within(to, folder) })
		if within(from, rule.from) && within(to, rule.to) && !isExcepted {
			return fmt.Errorf("%s may not import %s", from, to)
		}
	}
	if within(from, "internal/leads") && !within(from, "internal/leads/internal") && within(to, "github.com/aws") {
		return fmt.Errorf("%s may not import %s", from, to)
	}
	fromLayer, fromFolder := placeOf(from)
	toLayer, toFolder := placeOf(to)
	switch {
	case fromLayer < 0:
		return fmt.Errorf("%s is in no folder of the layout", from)
	case toLayer >= 0 && toFolder != fromFolder && toLayer <= fromLayer:
		return fmt.Errorf("%s imports %s, which is not below it", from, to)
	}
	return checkImporterImport(from, to)
}

func goList(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	cmd.Dir = repo.Path(".")
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(out), module, "")
}

func TestImportsPointDown(t *testing.T) {
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		packages := strings.Fields(line)
		// Reading the folder tells Go's test cache that this result depends on its files.
		if _, err := os.ReadDir(repo.Path(packages[0])); err != nil {
			t.Fatal(err)
		}
		for _, imported := range packages[1:] {
			if err := checkImport(packages[0], imported); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestEveryLayerAndPackageIsDescribed(t *testing.T) {
	architecture, err := os.ReadFile(repo.Path("docs/architecture.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range slices.Concat(layers...) {
		if !strings.Contains(string(architecture), "| `"+folder) {
			t.Errorf("the table of packages in docs/architecture.md has no row for %s", folder)
		}
	}
	for pkg := range strings.FieldsSeq(goList(t, "-f", `{{if and .GoFiles (not .Doc)}}{{.ImportPath}}{{end}}`, "./...")) {
		t.Errorf("%s has no package comment", pkg)
	}
}

func TestTheCheckRefusesEachKindOfWrongImport(t *testing.T) {
	for _, wrong := range []struct{ from, to string }{
		{from: "internal/platform/lambda", to: "internal/api"},
		{from: "internal/accounts", to: "internal/leads/contact"},
		{from: "internal/worker", to: "internal/api"},
		{from: "internal/worker", to: "internal/migrate"},
		{from: "internal/migrate", to: "internal/api"},
		{from: "internal/api", to: "internal/app"},
		{from: "internal/leads", to: "internal/webhooks"},
		{from: "internal/cli/dev", to: "internal/testkit/testdb"},
		{from: "cmd/letsrealty", to: "internal/testkit/repo"},
		{from: "pkg/limits", to: "internal/platform/ids"},
		{from: "internal/leads", to: "pkg/idempotency"},
		{from: "internal/cli/importer", to: "internal/api"},
		{from: importer + "cell", to: importer + "columns"},
		{from: importer + "identity", to: importer + "earlier"},
		{from: importer + "columns", to: "os"},
		{from: "internal/stray", to: "fmt"},
	} {
		if checkImport(wrong.from, wrong.to) == nil {
			t.Errorf("%s may import %s", wrong.from, wrong.to)
		}
	}
}

func TestWhatIsNeverLinked(t *testing.T) {
	for _, c := range []struct{ packages, needed, never []string }{
		{
			packages: []string{"./functions/..."},
			needed:   []string{"aws-lambda-go-api-proxy"},
			never:    []string{"minidyn", "api/internal/cli/"},
		},
		{
			packages: []string{"./functions/ingest"},
			needed:   []string{"internal/app"},
			never:    []string{"service/lambda", "service/cloudformation"},
		},
		{
			packages: []string{"./pkg/limits", "./pkg/idempotency", "./pkg/client"},
			needed:   []string{"dynamodb"},
			never:    []string{"minidyn", "dynamotest"},
		},
		{
			packages: []string{"./internal/leads/...", "./internal/accounts"},
			needed:   []string{"dynamodb"},
			never:    []string{"pkg/idempotency"},
		},
	} {
		linked := goList(t, append([]string{"-deps"}, c.packages...)...)
		for _, name := range slices.Concat(c.needed, c.never) {
			if want := slices.Contains(c.needed, name); strings.Contains(linked, name) != want {
				t.Errorf("%s links %s: %t, want %t", c.packages, name, !want, want)
			}
		}
	}
}

func TestOnlyAppConstructsStores(t *testing.T) {
	constructor := regexp.MustCompile(`\b((accounts|leads|webhooks)\.NewStore|idempotency\.New|limits\.New)\(`)
	files := goList(
		t,
		"-f",
		`{{range .GoFiles}}{{$.ImportPath}}/{{.}} {{end}}`,
		"./cmd/...",
		"./functions/...",
		"./internal/...",
	)
	callsInApp := 0
	for file := range strings.FieldsSeq(files) {
		source, err := os.ReadFile(repo.Path(file))
		if err != nil {
			t.Fatal(err)
		}
		for _, call := range constructor.FindAll(source, -1) {
			if within(file, "internal/app") {
				callsInApp++
			} else {
				t.Errorf("%s calls %s...): get the store from internal/app", file, call)
			}
		}
	}
	if callsInApp == 0 {
		t.Error("internal/app calls none of the constructors, so this test looks for the wrong names")
	}
}
