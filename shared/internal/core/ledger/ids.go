package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

// Ids are chains of hashes, so that any text is safe in any store and whatever
// is read together shares a prefix. They are part of the format: the readable
// form is inside each document.

func hash[S ~string](text S) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12]) + "."
}

func groupPrefix(group string) string { return hash(group) }

func clusterID(id model.ClusterID) string { return groupPrefix(id.Group()) + hash(id) + "c" }

func zonePrefix(zone model.ZoneID) string { return hash(zone) }

// afterEveryKind, after a zone's prefix, is greater than every id in that zone.
const afterEveryKind = "zz"

// zonePrefixIn gives the zone's prefix in the id of something in a zone.
func zonePrefixIn(id string) string { return id[:strings.IndexByte(id, '.')+1] }

func isOfKind(id string, kind model.ResourceKind) bool {
	return strings.HasPrefix(id[len(zonePrefixIn(id)):], string(kind))
}

func kindPrefix(zone model.ZoneID, kind model.ResourceKind) string {
	return zonePrefix(zone) + string(kind) + "."
}

func slotPrefix(key model.Key) string {
	slot := key.Slot()
	return kindPrefix(slot.Zone, slot.Kind()) + hash(string(slot.Network)+string(slot.Name)+slot.OwnerID)
}

func entryID(key model.Key) string {
	if key.OwnerID != "" {
		return slotPrefix(key) + hash(key.Type) + hash(key.Name) + hash(key.SetID) + "e"
	}
	return slotPrefix(key) + hash(key.Type) + "e"
}

// refID sorts a slot's own reference before those of its claimants.
func refID(ref Ref) string {
	if ref.Claimant == "" {
		return slotPrefix(ref.Slot) + "a"
	}
	return slotPrefix(ref.Slot) + "b." + hash(ref.Claimant) + "c"
}
