#!/bin/sh
# Plants one bug at a time, in a build overlay, and requires a suite to report that very bug.
# Usage: teeth.sh [TEXT]   With TEXT, only the bugs whose name contains it are planted.
set -eu
only=${1:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# suite PACKAGE TEST chooses the test that must catch the bugs that follow.
suite() {
	package=$1 test=$2
}

# without NAME FILE SED-SCRIPT EXPECTED-MESSAGE
without() {
	case $1 in *"$only"*) ;; *) return ;; esac
	sed "$3" "$2" >"$work/mutant.go"
	if cmp -s "$2" "$work/mutant.go"; then
		echo "the edit for $1 no longer matches $2" >&2
		exit 1
	fi
	printf '{"Replace": {"%s": "%s"}}' "$PWD/$2" "$work/mutant.go" >"$work/overlay.json"
	# GOFLAGS also reaches the builds that a test starts.
	if GOFLAGS="-overlay=$work/overlay.json" go test -vet=off -count=1 -failfast -run "$test" "$package" >"$work/log" 2>&1 ||
		! grep -q "$4" "$work/log"; then
		echo "without $1: NOT caught" >&2
		head -n 20 "$work/log" >&2
		exit 1
	fi
	echo "without $1: caught: $(grep -o "$4[^:]*" "$work/log" | head -n 1 | cut -c 1-100)"
}

# Edits to a DynamoDB expression keep every placeholder in use, so that the engine still accepts it.
suite ./test/simulation 'TestSimulation$'
without "the holder check" pkg/idempotency/store.go \
	's/stillHeld = "#s = :s AND #h = :h"/stillHeld = "#s = :s AND (#h = :h OR #h <> :h)"/' "an old holder's"
without "the expiry check" pkg/idempotency/store.go \
	's/#e <= :sec/(#e <= :sec AND #e > :sec)/' "effects once the record had expired"
without "the burst condition" pkg/limits/counters.go \
	's/number(int64(ch.atMost\[i\]))/number(int64(max(ch.atMost[i], ch.atMost[len(ch.atMost)-1])))/' "a window of 1s admitted"
without "the feed's entry for an erasure" internal/leads/erase.go \
	's/table.LeadErased/table.LeadUpdated/' "the feed gives other leads"
without "the list of erasures for the schedule" internal/leads/internal/table/erasures.go \
	's/list.Put(key, ErasureItem{.*/_ = key/' "audit found unfinished_erasure"
suite ./internal/api TestASlowReader
without "the condition on the feed's pending items" internal/leads/feed/numbering.go \
	's/items\[i\]), table.Present)/items[i]), table.Always)/; s/}, headAsRead)/}, table.Always); _ = headAsRead/' "the feed gives other\|status 410"
suite ./test/simulation TestFlakyReceivers
without "the 2xx before an endpoint's cursor moves" internal/webhooks/run.go \
	's/result, err := r.send(ctx, change)/done.cursor = changes.CursorAfter(i + 1); &/' "a receiver missed a change"
suite ./internal/api TestAnErasureCutShortAtAnyCallLeaves
without "the list of kept responses" internal/leads/internal/table/erasures.go \
	's/t.forgetListed(ctx, leadID)/ctx.Err()/' "items still hold"
suite ./internal/cli/export TestEachActivity
without "the export's second reading" internal/leads/feed/moves.go \
	's/other := c.MergedInto + c.SplitFrom/other := c.SplitFrom/' "an activity is in the export 0 times"
suite ./test/simulation 'TestEveryReadOfSeveral/^feed'
without "the second read of the feed" internal/leads/feed/feed.go \
	's/const gapReads = 4/const gapReads = 1/' "status 410\|the feed gives other"
suite ./test/simulation 'TestEveryReadOfSeveral/^(get|activities|note)'
without "the second read of a merged lead" internal/leads/internal/table/resolve.go \
	's/maps.Copy(formers, replaced)/_ = replaced/' "ended in 404"
suite ./test/simulation 'TestEveryRequestOvertaken/^ingest_of_a_new_person'
without "the condition on a new contact" internal/leads/internal/table/edits.go \
	's/t.Put(key, item, Absent)/t.Put(key, item, Always)/' "audit found two_owners"
suite ./test/simulation 'TestEveryRequestOvertaken/^note'
without "the condition on a note's lead" internal/leads/ingest.go \
	's/t.NoteActivity(.*//' "audit found unfinished_erasure"
suite ./internal/api TestASplitRests
without "the activities that a split rests on" internal/leads/split.go \
	's/t.RestsOnActivities = true//' "audit found unexplained_value"
suite ./test/simulation 'TestEveryRequestOvertaken/^opposite'
without "the ids that a merged lead had absorbed" internal/leads/lead/merge.go \
	's/^[[:space:]]*other.IDs(),$/[]string{other.ID},/' "audit found unlisted_merge"
suite ./test/simulation 'TestEveryRequestOvertaken/^ingest_of_a_new_sharer'
without "the condition on a list of sharers" internal/leads/internal/table/sharers.go \
	's/return Equals("version", dynamo.Text(s.Version))/_ = dynamo.Text; return Always/' "audit found [a-z]*_sharer"
suite ./test/simulation 'TestEveryRequestOvertaken/^erasure'
without "the removal of an erased sharer" internal/leads/internal/table/sharers.go \
	's/list.Leads = slices.DeleteFunc(slices.Clone(list.Leads), isGone)//' "audit found stale_sharer"
without "the erasure of a lead's copies" internal/leads/internal/table/edits.go \
	's/t.Delete(key, Always)/_ = key/' "audit found stale_copy"
without "the contact that an heir keeps" internal/leads/lead/contactindex.go \
	's/&& heir.own(c)/\&\& func() bool { heir.drop(c); return true }()/' "a sharer has lost its contact"
suite ./test/simulation 'TestEveryRequestOvertaken/^split'
without "the removal of a moved activity" internal/leads/internal/table/activities.go \
	's/^[[:space:]]*t.Delete(ActivityPrefix(a.LeadID)+a.ID, Present)$//' "audit found activity_on_two_leads"
without "the feed's entries for moved activities" internal/leads/split.go \
	's/t.Change(known, changes,/t.Change(known, changes[:2],/' "the feed gives other activities"
suite ./test/simulation TestAMergedIDAnswers
without "the second look at an undone merge" internal/leads/internal/table/resolve.go \
	's/if !found.includes(id)/if _ = found; false/' "status 404, want 200"
suite ./test/simulation TestACopyLosesAChain
without "the agreement of a page's lookups" internal/leads/feed/changes.go \
	's/return agree(leadIDs, lookups)/return true/' "the feed gives other activities"
suite ./test/simulation TestALateCopy
without "the present lead of an undone merge" internal/leads/feed/changes.go \
	's/return absorbed.Lead.ID/return c.MergedInto/' "the feed gives other activities"
suite ./test/simulation TestSimulationOfJobs
without "the steps in a claimed record" pkg/idempotency/steps.go \
	's/s.results\[key\] = decodeStep(stored)/_, _ = key, stored/' "a recorded step ran again"
without "the writes of a recorded step" pkg/idempotency/stepcall.go \
	's/r.add(recorded.writes, /r.add(nil, /' "a job had"
without "the kept result of Do" pkg/idempotency/attempt.go \
	's/a.store.commit(ctx, a.completed(res), staged)/a.store.commit(ctx, nil, staged)/' "a job had"
without "the renewal of a lease" pkg/idempotency/lease.go \
	's/firstRenewal = 500 \* time.Millisecond/firstRenewal = time.Hour/' "a job ran twice at once"
suite ./test/simulation TestSimulationOfSliding
without "the later counters of a sliding window" pkg/limits/policy.go \
	's/return slicesPerWindow$/return slicesPerWindow \/ 2/' "a stretch of"
without "the whole cost of a batch" pkg/limits/counters.go \
	's/number(int64(ch.costs\[i\]))/number(int64(min(ch.costs[i], 3)))/' "a stretch of"
suite ./pkg/limits 'TestAClock|TestAWriteWhose'
without "the check for a late write" pkg/limits/batch.go \
	's/Sub(sent) > l.cfg.MaxClockSkew/Sub(sent) > 10*l.cfg.MaxClockSkew/' "a late write was admitted"
without "the skew margin of a check" pkg/limits/counters.go \
	's/p.lookahead(c.skew)/p.lookahead(0)/' "a later request was overlooked"
without "the skew margin of a removal" pkg/limits/removal.go \
	's/now.Add(-c.staysFor(p))/now/' "a counter was removed too soon"
suite ./pkg/limits TestReservationsMatch
without "the single sending of a refund" pkg/limits/settle.go \
	's/send(refunds, withoutRetries)/send(refunds)/' "the count is below what was used"
without "the charged windows of a refund" pkg/limits/reserve.go \
	's/reservedAt: r.at/reservedAt: l.cfg.Now()/' "with no fault, [0-9]* are left"
suite ./pkg/idempotency  'TestAStep|TestEveryPair'
without "the limit on a step's result" pkg/idempotency/once.go \
	's/len(result.value) > MaxStepBytes/false/' "a result of"
without "the unsaved steps in a release" pkg/idempotency/once.go \
	's/remember(result, err != nil)/remember(result, false)/' "the card was charged"
without "the binding of a key to its request" pkg/idempotency/store.go \
	's/OR #b = :b/OR #b = :b OR #b <> :b/' "status 200, want 422"

suite ./test/compat TestRecordsAndCursors
without "the stored hash of a secret" internal/accounts/secret.go \
	's/Sum256(\[\]byte(secret))/Sum256([]byte(secret + "."))/' "status 401"
without "a stored attribute's name" internal/leads/internal/table/activities.go \
	's/dynamodbav:"message,/dynamodbav:"text2,/' "does not read back whole"
without "the tag of a cursor" internal/leads/page/page.go \
	's/const cursorTagSize = 6/const cursorTagSize = 5/' "status 400"
suite ./test/compat TestSpellings
without "the stored spellings" internal/leads/contact/email.go \
	's/Spellings: distinct(spellings)/Spellings: []string{local + "@" + domain, spellings[0][:0] + "x"}/' "does not find its lead"
suite ./test/compat TestResponses
without "the stored fingerprint" pkg/idempotency/fingerprint.go \
	"s/(head), 'J')/(head), 'K')/" "status 422"
suite ./test/compat TestSpellings/tables-v1-v
without "the spare copy of a rewritten lead" internal/leads/migrate/formats.go \
	's/ok \&\& item.Format == 0/ok \&\& item.Format < 0/' "does not find its lead\|status 503"
suite ./internal/cli/importer TestTwoLoadsOfOneFile
without "a row's external id" internal/cli/importer/load.go \
	's/= r.externalID, l.importID/= "", l.importID/' "AlreadyLoaded"
