# shellcheck shell=sh
suite ./test/simulation 'TestSimulation$'
without "the burst condition" pkg/limits/store.go \
	's/u.number(p.Quota - /u.number(ch.policies[len(ch.policies)-1].Quota - /' "a window of 1s admitted"
suite ./test/simulation TestSimulationOfSliding
without "the later counters of a sliding window" pkg/limits/windows.go \
	's/return slotsPerSlidingWindow$/return slotsPerSlidingWindow \/ 2/' "a stretch of"
without "the whole cost of a batch" pkg/limits/store.go \
	's/u.number(cost)/u.number(min(cost, 3))/' "a stretch of"
suite ./pkg/limits 'TestAClock|TestAWriteWhose'
without "the check for a late write" pkg/limits/batching.go \
	's/Sub(now) > l.cfg.MaxClockSkew/Sub(now) > 10*l.cfg.MaxClockSkew/' "a late write was admitted"
without "the skew margin of a check" pkg/limits/store.go \
	's/min(slotsOfSkew, p.laterSlots())/min(slotsOfSkew, 0)/' "a later request was overlooked"
without "the skew margin of a removal" pkg/limits/store_cleanup.go \
	's/now.Add(-s.grace(p))/now/' "a counter was removed too soon"
suite ./pkg/limits TestReservationsMatch
without "the single sending of a refund" pkg/limits/store_settle.go \
	's/send(refunds, withoutRetries)/send(refunds)/' "the count is below what was used"
without "the charged windows of a refund" pkg/limits/reservations.go \
	's/reservedAt: r.decision.at/reservedAt: l.cfg.Now()/' "with no fault, [0-9]* are left"
suite ./pkg/limits 'TestOnlyAFailedProbe|TestEachRequestOfABatch'
without "the probe before a longer wait" pkg/limits/failopen.go \
	's/case b.isProbing:/default:/' "DynamoDB was probed at"
without "the same quotas in a batch" pkg/limits/batching.go \
	's/case hasSameQuotas &&/case (hasSameQuotas || true) \&\&/' "admitted .true"
