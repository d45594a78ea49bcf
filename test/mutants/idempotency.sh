# shellcheck shell=sh
suite ./test/simulation 'TestSimulation$'
without "the guard's owner check" pkg/idempotency/store.go \
	's/stillOwned = "#status = :in_flight AND #owner = :owner"/stillOwned = "#status = :in_flight AND (#owner = :owner OR #owner <> :owner)"/' "an old [a-z]*'s"
without "the guard's expiry check" pkg/idempotency/store.go \
	's/#expiry <= :seconds/(#expiry <= :seconds AND #expiry > :seconds)/' "once the record had expired"
suite ./test/simulation TestSimulationOfJobs
without "the guard's steps in a claimed record" pkg/idempotency/step_results.go \
	's/range previous.steps/range s.unsaved/' "a recorded step ran again"
without "the guard's stored result of Do" pkg/idempotency/attempt.go \
	's/a.store.commit(ctx, a.completion(res), writes)/a.store.commit(ctx, nil, writes)/' "a job had"
without "the guard's renewal of a lease" pkg/idempotency/lease.go \
	's/renewalMargin *= 4 \* time.Second/renewalMargin = -time.Hour/' "a job ran twice at once"
suite ./pkg/idempotency 'TestAStep|TestStageInside|TestAfterADeath|TestForget'
without "the guard's limit on a step's result" pkg/idempotency/once.go \
	's/len(current.result) > maxStepBytes/false/' "a result of"
without "the guard's unsaved steps in a release" pkg/idempotency/step_results.go \
	's/s.unsaved\[key\] = result/_ = result/' "the card was charged"
without "the guard's binding of a key to its request" pkg/idempotency/step_results.go \
	's/if hasBegun {/if false {/' "ran for a changed request"
without "the guard's refusal of Stage inside a step" pkg/idempotency/stage.go \
	's/case r.calls.running() != nil:/case false:/' "stage after Once has returned"
without "the guard's refusal of steps after another request died" pkg/idempotency/once.go \
	's/case r.steps.belongToAnother:/case false:/' "the provider got the keys"
without "the guard's wait for a step that outlives its handler" pkg/idempotency/attempt.go \
	's/; running != nil {/; false {/' "a retry during the step"
without "the guard's refusal of a second step of one name" pkg/idempotency/step_calls.go \
	's/|| isInsideRetry/|| isInsideRetry || true/' "the second step gave"
without "the guard's deletion of large steps" pkg/idempotency/forget.go \
	's/range forgotten.LargeSteps/range forgotten.LargeSteps[:0]/' "items are left"
suite ./pkg/idempotency TestACallerSees
without "the guard's copy of the headers" pkg/idempotency/http_recorder.go \
	's/r.sent = r.header.Clone()/r.sent = r.header/' "late, request"
suite ./test/compat TestResponses
without "the guard's stored fingerprint" pkg/idempotency/fingerprint.go \
	"s/(head), 'J')/(head), 'K')/" "status 422"
