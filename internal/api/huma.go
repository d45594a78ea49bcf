package api

import (
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"letsrealty.io/api/internal/leads/lead"
)

// missingField begins the message for a missing field, and the field's name follows it. Huma locates that error at the
// enclosing object, so the message is the only place for the name.
const missingField = "missing:"

// Huma takes its hooks and messages only as global variables.
func init() {
	huma.ValidateStrictCasing = true
	// Huma would answer a bad parameter with 422, which in this API means only that an Idempotency-Key was reused.
	huma.NewError = func(status int, _ string, errs ...error) huma.StatusError {
		if status >= http.StatusInternalServerError {
			return internalError()
		}
		return invalid(fieldErrors(errs)...)
	}

	// Each message follows a field's name, like those of our own checks.
	validation.MsgExpectedRequiredProperty = missingField + "%s"
	validation.MsgUnexpectedProperty = "is not a known field"
	validation.MsgExpectedString = "must be text"
	validation.MsgExpectedBoolean = "must be true or false"
	validation.MsgExpectedArray = "must be a list"
	validation.MsgExpectedObject = "must be an object"
	validation.MsgExpectedOneOf = "must be one of %s"
	validation.MsgExpectedMinimumNumber = "must be at least %v"
	validation.MsgExpectedMaximumNumber = "must be at most %v"
}

// fieldErrors turns huma's errors into ours, which name the bad field and leave out the value that was sent.
func fieldErrors(errs []error) []lead.FieldError {
	var faults []lead.FieldError
	for _, err := range errs {
		detail, ok := errors.AsType[*huma.ErrorDetail](err)
		if !ok {
			continue
		}
		fault := lead.FieldError{Field: strings.TrimPrefix(detail.Location, "query."), Message: detail.Message}
		if name, isMissing := strings.CutPrefix(detail.Message, missingField); isMissing {
			fault.Field = strings.TrimPrefix(fault.Field+"."+name, ".")
			fault.Message = "is required"
		}
		faults = append(faults, fault)
	}
	return faults
}
