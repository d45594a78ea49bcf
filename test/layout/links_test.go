package layout_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"letsrealty.io/api/internal/testkit/repo"
)

var (
	codeBlock = regexp.MustCompile("(?s)```.*?```")
	link      = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// GitHub leaves these characters out of a heading's anchor.
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func readProse(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(text), "")
}

func anchorsOf(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

// The docs point at files of code, which a refactoring can move without anyone noticing.
func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	top, _ := filepath.Glob(repo.Path("*.md"))
	docs, _ := filepath.Glob(repo.Path("docs/*.md"))
	if len(top) == 0 || len(docs) == 0 {
		t.Fatal("found no pages")
	}
	for _, page := range slices.Concat(top, docs) {
		for _, match := range link.FindAllStringSubmatch(readProse(t, page), -1) {
			file, anchor := match[1], match[2]
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", filepath.Base(page), file)
			} else if anchor != "" && !slices.Contains(anchorsOf(readProse(t, target)), anchor) {
				t.Errorf("%s links to %s#%s, which is no heading", filepath.Base(page), file, anchor)
			}
		}
	}
}
