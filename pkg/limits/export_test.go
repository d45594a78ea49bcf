package limits

var ErrSettledForTest = errSettled
