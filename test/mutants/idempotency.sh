# shellcheck shell=sh
suite ./test/simulation 'TestSimulation$'
without "the holder check" pkg/idempotency/store.go \
	's/stillHeld = "#s = :s AND #h = :h"/stillHeld = "#s = :s AND (#h = :h OR #h <> :h)"/' "an old holder's"
without "the expiry check" pkg/idempotency/store.go \
	's/#e <= :sec/(#e <= :sec AND #e > :sec)/' "effects once the record had expired"
suite ./test/simulation TestSimulationOfJobs
without "the steps in a claimed record" pkg/idempotency/steps.go \
	's/s.results\[key\] = decodeStep(stored)/_, _ = key, stored/' "a recorded step ran again"
without "the writes of a recorded step" pkg/idempotency/stepcall.go \
	's/r.add(recorded.writes, /r.add(nil, /' "a job had"
without "the kept result of Do" pkg/idempotency/attempt.go \
	's/a.store.commit(ctx, a.completed(res), staged)/a.store.commit(ctx, nil, staged)/' "a job had"
without "the renewal of a lease" pkg/idempotency/lease.go \
	's/firstRenewal = 500 \* time.Millisecond/firstRenewal = time.Hour/' "a job ran twice at once"
suite ./pkg/idempotency  'TestAStep|TestEveryPair'
without "the limit on a step's result" pkg/idempotency/once.go \
	's/len(result.value) > MaxStepBytes/false/' "a result of"
without "the unsaved steps in a release" pkg/idempotency/once.go \
	's/remember(result, err != nil)/remember(result, false)/' "the card was charged"
without "the binding of a key to its request" pkg/idempotency/store.go \
	's/OR #b = :b/OR #b = :b OR #b <> :b/' "status 200, want 422"
suite ./test/compat TestResponses
without "the stored fingerprint" pkg/idempotency/fingerprint.go \
	"s/(head), 'J')/(head), 'K')/" "status 422"
