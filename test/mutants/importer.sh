# shellcheck shell=sh
suite ./internal/cli/importer TestTwoLoadsOfOneFile
without "a row's external id" internal/cli/importer/load.go \
	's/ExternalID = r.externalID/ExternalID = ""/' "AlreadyLoaded"

suite ./internal/cli/importer TestAnErasedPersonStaysOutWhichever
without "trying every cell as an erased id" internal/cli/importer/erased.go \
	's/ids := im.singleIDs(cells)/ids := im.singleIDs(cells)[:1]/' "Ana Mora"

suite ./internal/cli/importer TestNoRowThat115fac2Imported
without "reading a row as an earlier import did" internal/cli/importer/history.go \
	's/row.source == sourceHandle && gave(row.reading)/row.source == sourceHandle \&\& gave == nil/' "update true"
without "a card's former cells in its external id" internal/cli/importer/sheet/sheet.go \
	's/return r.FormerCells/return r.Cells/' "rows were sent"

suite ./internal/cli/importer TestAnErasedPersonStaysOutWhichever
without "trying three cells as an erased id" internal/cli/importer/erased.go \
	's/maxIDColumns   = 3/maxIDColumns = 2/' "Created:2"

suite ./internal/cli/importer TestRowsUnderAPersonWhom115fac2
without "the external ids under a misread header" internal/cli/importer/history.go \
	's/= misreadingsOf(im.table)/= nil/' "want"
