// Package item defines what the leads table stores: each kind of item, its key, and its conversion to and from the
// types of package lead. It makes no calls.
//
// Most items have their agency's id as the partition key. These are their sort keys:
//
//	lead_…                  [Lead]      the lead
//	phone#HASH, email#HASH  [Lead]      a copy of the lead under each contact that it owns
//	shared#HASH             [Sharers]   the leads that share a contact
//	former#lead_…           [Former]    what became of a lead that was merged or erased
//	activity#lead_…#act_…   [Activity]  an activity, under the lead that first had it
//	external#HASH           [External]  the activity that has an external id
//	erased#HASH             [ErasedID]  the external id of an imported event whose person was erased
//	pending_…               [Feed]      the changes of one transaction, not yet numbered
//	change#NUMBER           [Feed]      a batch of numbered changes, under the number of the last
//	feed                    [Feed]      the feed's head: the highest number given so far
//
// Two kinds have partitions of their own:
//
//	kept#lead_…  [ResponseList]  the stored responses that show a lead
//	erasures     [Erasure]       the unfinished erasures of all agencies
//
// Attribute names and keys are stored data. Never rename them, and give each new attribute a meaning when it is
// missing.
package item
