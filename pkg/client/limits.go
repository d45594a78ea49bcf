package client

// The API's limits on one event, for callers that check their records before they send them.
const (
	// MaxBodyBytes is the largest request body.
	MaxBodyBytes = 64 << 10
	// MaxSourceLength is the most characters in [Event.Source].
	MaxSourceLength = 200
	// MaxExternalIDLength is the most characters in [Event.ExternalID].
	MaxExternalIDLength = 255
	// MaxNameLength is the most characters in [Person.Name].
	MaxNameLength = 300
	// MaxContacts is the most phones that a lead can have, and the most emails.
	MaxContacts = 5
	// MaxFurtherContacts is the most entries in [Person.Phones], and in [Person.Emails].
	MaxFurtherContacts = 10
)

// EventTypes lists the types that an [Event] may have.
func EventTypes() []EventType {
	return []EventType{Registration, Inquiry, PropertyView, VisitRequest, Call, Other}
}
