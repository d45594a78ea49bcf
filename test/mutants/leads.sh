# shellcheck shell=sh
suite ./test/simulation 'TestSimulation$'
without "the feed's entry for an erasure" internal/leads/erase.go \
	's/table.LeadErased/table.LeadUpdated/' "the feed gives other leads"
without "the list of erasures for the schedule" internal/leads/internal/table/erasures.go \
	's/list.Put(key, ErasureItem{.*/_ = key/' "audit found unfinished_erasure"
suite ./internal/api TestASlowReader
without "the condition on the feed's pending items" internal/leads/feed/numbering.go \
	's/items\[i\]), table.Present)/items[i]), table.Always)/; s/}, headAsRead)/}, table.Always); _ = headAsRead/' "the feed gives other\|status 410"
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
suite ./test/compat TestRecordsAndCursors
without "a stored attribute's name" internal/leads/internal/table/activities.go \
	's/dynamodbav:"message,/dynamodbav:"text2,/' "does not read back whole"
without "the tag of a cursor" internal/leads/page/page.go \
	's/const cursorTagSize = 6/const cursorTagSize = 5/' "status 400"
suite ./test/compat TestSpellings
without "the stored spellings" internal/leads/contact/email.go \
	's/Spellings: distinct(spellings)/Spellings: []string{local + "@" + domain, spellings[0][:0] + "x"}/' "does not find its lead"
suite ./test/compat TestSpellings/tables-v1-v
without "the spare copy of a rewritten lead" internal/leads/migrate/formats.go \
	's/ok \&\& item.Format == 0/ok \&\& item.Format < 0/' "does not find its lead\|status 503"
