package idempotency

// The tests check these causes in reports.
var (
	ErrStageInStep   = errStageInStep
	ErrInvalidWrites = errInvalidWrites
	ErrPanicked      = errPanicked
)

const (
	MaxStagedWrites = maxStagedWrites
	MaxStepBytes    = maxStepBytes
)
