package sheet

import (
	"archive/zip"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A partKind is what a file inside a workbook's archive is for.
type partKind int

const (
	unneededPart partKind = iota
	sharedTextsPart
	sheetPart
	otherPart
)

var unneededName = regexp.MustCompile(`(?:^|/)(?:drawings|charts|pivot\w+|externallinks|docprops|customxml|tables|` +
	`threadedcomments|revisions|richdata)/|(?:calcchain|comments\d*)\.xml$|worksheets/_rels/`)

func nameOf(part *zip.File) string { return strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/")) }

func kindOf(part *zip.File) partKind {
	switch name := nameOf(part); {
	case !slices.Contains([]string{".xml", ".rels"}, path.Ext(name)) || unneededName.MatchString(name):
		return unneededPart
	case path.Ext(name) == ".rels":
	case strings.Contains(name, "sharedstrings"):
		return sharedTextsPart
	case strings.Contains(name, "worksheets/") || strings.HasPrefix(path.Base(name), "sheet"):
		return sheetPart
	}
	return otherPart
}

// isStreamed reports whether excelize reads a part from a temporary file, and not from memory.
func isStreamed(part *zip.File) bool {
	name := nameOf(part)
	return part.UncompressedSize64 > maxPartInMemory &&
		(name == "xl/sharedstrings.xml" || strings.HasPrefix(name, "xl/worksheets/sheet"))
}

// checkSizes goes by the archive's directory. Unzipping fails if a part is larger than that says.
func checkSizes(archive *zip.Reader) error {
	var total, inMemory uint64
	for _, part := range archive.File {
		kind := kindOf(part)
		size := part.UncompressedSize64
		if kind == unneededPart {
			continue
		}
		total += size
		if !isStreamed(part) {
			inMemory += size
		}
		switch {
		case kind == otherPart && size > maxOtherPartBytes:
			return pastLimit(
				"its part %.60s has %s unzipped, and may have %s",
				part.Name,
				mebibytes(size),
				mebibytes(maxOtherPartBytes),
			)
		case size > maxWorkbookBytes || total > maxWorkbookBytes:
			return pastLimit(
				"with %.60s it has %s unzipped, and may have %s",
				part.Name,
				mebibytes(total),
				mebibytes(maxWorkbookBytes),
			)
		case inMemory > maxBytesInMemory:
			return pastLimit("with %.60s it needs more than %s of memory", part.Name, mebibytes(maxBytesInMemory))
		}
	}
	return nil
}

// plainStyles stands in for the styles of a workbook that has none, which excelize does not expect.
const plainStyles = `<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">` +
	`<fonts><font/></fonts><fills><fill/></fills><borders><border/></borders><cellXfs><xf/></cellXfs></styleSheet>`

// copyNeededParts leaves out pictures and the like, which excelize would load into memory.
func copyNeededParts(to io.Writer, archive *zip.Reader, withStyles bool) error {
	const stylesName = "xl/styles.xml"
	out := zip.NewWriter(to)
	hasStyles := false
	for _, part := range archive.File {
		isStyles := strings.ReplaceAll(part.Name, `\`, "/") == stylesName
		if kindOf(part) == unneededPart || (isStyles && !withStyles) {
			continue
		}
		if err := out.Copy(part); err != nil {
			return err
		}
		hasStyles = hasStyles || isStyles
	}
	if !hasStyles {
		styles, err := out.Create(stylesName)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(styles, plainStyles); err != nil {
			return err
		}
	}
	return out.Close()
}
