# shellcheck shell=sh
suite ./test/simulation 'TestSimulation$'
without "the feed's entry for an erasure" internal/leads/lead/erase.go \
	's/Type: LeadErased/Type: LeadUpdated/' "the feed gives other leads"
without "the list of erasures for the schedule" internal/leads/internal/table/erasures.go \
	's/a.erasures().Put(a.erasureKey(leadID)/a.Items.Put("lost#"+a.erasureKey(leadID)/' "audit found unfinished_erasure"
suite ./internal/api TestASlowReader
without "the condition on the feed's pending items" internal/leads/feed/numbering.go \
	's/items\[i\]), partition.Present)/items[i]), partition.Always)/; s/if head == 0 {/if true {/; s/= partition.Absent/= partition.Always/' \
	"the feed gives other\|status 410"
suite ./internal/api TestAnErasureCutShortAtAnyCallLeaves
without "the list of stored responses" internal/leads/internal/table/erasures.go \
	's/a.forgetAll(ctx, responses)/a.forgetAll(ctx, responses[:0])/' "items still hold"
suite ./internal/api TestAnErasureOfThousands
without "the parallel emptying of responses" internal/leads/internal/table/parallel.go \
	's/SetLimit(maxWorkers)/SetLimit(1)/' "the erasure took\|-want"
suite ./internal/api TestRetractingTheOnlyActivity
without "the responses of a lead that a retraction deletes" internal/leads/internal/table/retractions.go \
	's/a.listedResponses(ctx, e.Before.IDs()...)/a.listedResponses(ctx)/' "items still hold"
suite ./internal/api TestRetractingFromTheWrongLead
without "the later responses that show a retracted contact" internal/leads/lead/retract.go \
	's/case nameLeaves || contactLeaves:/case nameLeaves \&\& contactLeaves:/' "items still hold"
suite ./internal/api TestAValueThatTwoEventsGave
without "the span of a retracted value that stays" internal/leads/lead/retract.go \
	's/, Spans: existed}/}/' "items still hold"
suite ./internal/api TestAResponseStoredDuringARetraction
without "the responses that a retraction rests on" internal/leads/internal/table/leads.go \
	's/"last_activity", "last_response")/"last_activity")/' "items still hold"
suite ./internal/api TestDeletingAnAgencyCutShort
without "the lists that only the feed leads to" internal/leads/internal/table/delete.go \
	's/if stored\["changes"\] != nil/if false/' "want +got"
suite ./internal/api TestAnIngestKeyCannotTell
without "an ingest key's stored alias" internal/leads/internal/table/external.go \
	's/if madeBy != keyID/if false/' "want +got"
suite ./internal/api TestLongImportIDs
without "the import id in a change's size" internal/leads/internal/item/feed.go \
	's/200 + len(c.ImportID)/200/' "status 500"
suite ./internal/cli/export TestEachActivity
without "the export's second reading" internal/leads/feed/moves.go \
	's/other := cmp.Or(c.MergedInto, c.SplitFrom)/other := c.SplitFrom/' "an activity is in the export 0 times"
suite ./test/simulation 'TestEveryReadOfSeveral/^feed'
without "the second read of the feed" internal/leads/feed/feed.go \
	's/const gapReads = 4/const gapReads = 1/' "status 410\|the feed gives other"
suite ./test/simulation 'TestEveryReadOfSeveral/^(get|activities|note)'
without "the second read of a merged lead" internal/leads/internal/table/resolve.go \
	's/maps.Copy(stored, confirmed)/_ = confirmed/' "ended in 404"
suite ./test/simulation 'TestEveryRequestOvertaken/^ingest_of_a_new_person'
without "the condition on a new contact" internal/leads/internal/table/leads.go \
	's/copies\[key\]\[0\], partition.Absent)/copies[key][0], partition.Always)/' "audit found two_owners"
suite ./test/simulation 'TestEveryRequestOvertaken/^note'
without "the condition on a note's lead" internal/leads/internal/table/leads.go \
	'/"last_activity": added.ID/d' "audit found unfinished_erasure"
suite ./internal/api TestASplitRests
without "the activities that a split rests on" internal/leads/lead/split.go \
	'/UsesHistory: true/d' "audit found unexplained_value"
suite ./test/simulation 'TestEveryRequestOvertaken/^opposite'
without "the ids that a merged lead had absorbed" internal/leads/lead/merge.go \
	's/append(after.Merged, other.IDs()...)/append(after.Merged, other.ID)/' "audit found orphaned_activity"
suite ./test/simulation 'TestEveryRequestOvertaken/^ingest_of_a_new_sharer'
without "the condition on a list of sharers" internal/leads/internal/table/sharers.go \
	's/return partition.AsRead(.*/_ = dynamo.Text; return partition.Always/' "audit found [a-z]*_sharer"
suite ./test/simulation 'TestEveryRequestOvertaken/^erasure'
without "the removal of an erased sharer" internal/leads/internal/table/sharers.go \
	's/list.Leads = slices.DeleteFunc(slices.Clone(list.Leads), isGone)//' "audit found stale_sharer"
without "the erasure of a lead's copies" internal/leads/internal/table/leads.go \
	'/a.Items.Delete(key, partition.Always)/d' "audit found stale_copy"
without "the contact that an heir keeps" internal/leads/lead/contactindex.go \
	's/&& sharer.own(released)/\&\& func() bool { sharer.drop(released); return true }()/' "a sharer has lost its contact"
suite ./test/simulation 'TestEveryRequestOvertaken/^split'
without "the removal of a moved activity" internal/leads/internal/table/activities.go \
	's/if e.Before != nil {/if e.After == nil {/' "audit found activity_on_two_leads"
without "the feed's entries for moved activities" internal/leads/lead/split.go \
	's/return append(leads, activities...)/return leads/' "the feed gives other activities"
suite ./test/simulation TestAMergedIDAnswers
without "the second look at an undone merge" internal/leads/internal/table/resolve.go \
	's/if !found.includes(id)/if _ = found; false/' "status 404, want 200"
suite ./test/simulation TestACopyLosesAChain
without "the agreement of a page's lookups" internal/leads/feed/changes.go \
	's/return agree(leadIDs, lookups)/return true/' "the feed gives other activities"
suite ./test/simulation TestALateCopy
without "the present lead of an undone merge" internal/leads/feed/changes.go \
	's/return absorbed.Lead.ID/return c.MergedInto/' "the feed gives other activities"
suite ./test/compat TestRecordsAndCursors
without "a stored attribute's name" internal/leads/internal/item/activity.go \
	's/dynamodbav:"message,/dynamodbav:"text2,/' "does not read back whole"
without "the tag of a cursor" internal/leads/page/page.go \
	's/const cursorTagSize = 6/const cursorTagSize = 5/' "status 400"
suite ./test/compat TestSpellings
without "the stored spellings" internal/leads/contact/email.go \
	's/Spellings: distinct(spellings)/Spellings: []string{local + "@" + domain, spellings[0][:0] + "x"}/' "does not find its lead"
suite ./test/compat TestSpellings/tables-v1-v
without "the spare copy of a rewritten lead" internal/leads/migrate/formats.go \
	's/ok \&\& old.Format == 0/ok \&\& old.Format < 0/' "does not find its lead\|status 503"
