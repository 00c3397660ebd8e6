package model

import "time"

// Copy is a resource as it was read just before its deletion. One is stored for whatever
// the history could not put back: what was not ours, and what has a native form.
type Copy struct {
	Key    Key      `json:"key"`
	Value  Value    `json:"value,omitzero"`
	Native []Native `json:"native,omitempty"`
	// Ours says that the ledger owned it. OtherOwner is its marker, if that was not ours.
	Ours         bool   `json:"ours,omitempty"`
	OtherOwner   string `json:"otherOwner,omitempty"`
	Unmanageable string `json:"unmanageable,omitempty"`
	// Dangling says that it was a delegation to a cloud's name servers, which no longer had its zone.
	Dangling bool `json:"dangling,omitempty"`
}

// Restoration is a write that puts a resource back without owning it. It is stored
// before it is sent.
type Restoration struct {
	Key Key `json:"key"`
	Intent
	// Token is the Change.Token of a zone's creation.
	Token string `json:"token,omitempty"`
	// WasOurs lets a later claim adopt the resource, for as long as it is unchanged.
	WasOurs bool `json:"wasOurs,omitempty"`
	// Done says that the write took effect, and is in the history.
	Done bool `json:"done,omitempty"`
}

// Adoptable says whether a claim may take back what was found.
func (r Restoration) Adoptable(found Resource) bool {
	return r.WasOurs && found.Owner == "" && found.Unmanageable == "" && found.Value.Equal(r.After)
}

// HistoryEntry is the write as the history keeps it.
func (r Restoration) HistoryEntry() HistoryEntry {
	r.SettleAfter = time.Time{}
	return HistoryEntry{Time: r.Sent, Key: r.Key, Intent: r.Intent}
}

// PastChange is a change in the history, or one that only a copy or an intent tells of.
type PastChange struct {
	HistoryEntry
	// Copy is what a deletion removed, if a copy was stored.
	Copy *Copy
	// Unconfirmed says that the write was about to be sent, and its outcome is not known.
	Unconfirmed bool
	// OldestKept says that the history may have dropped earlier changes to the slot.
	OldestKept bool
}
