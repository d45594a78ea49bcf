// Package columns decides what each column of a file is, from its header and a sample of its cells. It reads no file.
package columns

// A Field is where a column's values go.
type Field string

// The fields that --map can name.
const (
	ID       Field = "id"
	Name     Field = "name"
	LastName Field = "last_name"
	Phone    Field = "phone"
	Email    Field = "email"
	Message  Field = "message"
	Date     Field = "date"
	Type     Field = "type"
	Source   Field = "source"
	Metadata Field = "metadata"
	Ignore   Field = "ignore"
)

var fields = []Field{
	ID, Name, LastName, Phone, Email, Message, Date, Type, Source,
	Metadata, Ignore,
}

// The ranks of name columns. Where several columns can give the same part of a name, the lowest rank wins.
const (
	RankFirstName = iota
	// RankBareName is a header such as "Nombre", which can hold a first name or a whole one.
	RankBareName
	RankFullName
	// RankPerson is a header such as "Cliente".
	RankPerson
	// RankLeadTitle is a header such as "Lead Name", under which some CRMs put the title of a deal.
	RankLeadTitle
	RankMiddleName
)

// The ranks of date columns. A row takes the best that it has.
const (
	rankCreated = iota
	rankFirstContact
	rankBareDate
	rankOtherDate
	rankChanged
)

// The columns that a rejects file has before the original ones. Importing it ignores them.
const (
	RejectLineHeader   = "import_line"
	RejectReasonHeader = "import_reason"
)

// IsRejectColumn reports whether a header is one of the two that a rejects file adds.
func IsRejectColumn(header string) bool {
	return header == RejectLineHeader || header == RejectReasonHeader
}
