package ledger

import (
	"context"
	"slices"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/store"
)

// ReservationRef points from a name to a cluster that may hold it, or wait for it. Only the
// cluster's own document says that it does.
type ReservationRef struct {
	Name    string          `json:"name"`
	From    string          `json:"from"`
	Cluster model.ClusterID `json:"cluster"`
}

// RefOf gives the pointer for one of a cluster's reservations.
func RefOf(cluster model.ClusterID, r model.Reservation) ReservationRef {
	return ReservationRef{Name: r.Name, From: r.From, Cluster: cluster}
}

func (r ReservationRef) prefix() string { return hash(r.Name) + hash(r.From) }

func (r ReservationRef) id() string { return r.prefix() + hash(r.Cluster) + "r" }

// Reservations lets a cluster find its rivals for a name without reading every cluster.
type Reservations struct{ Table[ReservationRef] }

// Get reads one pointer.
func (t Reservations) Get(ctx context.Context, ref ReservationRef) (*Doc[ReservationRef], error) {
	return t.get(ctx, ref.id())
}

// Put writes a pointer even if it is there, so that a removal based on an earlier read fails.
func (t Reservations) Put(ctx context.Context, ref ReservationRef) error {
	return t.overwrite(ctx, ref.id(), ref)
}

// Rivals reads the pointers of other clusters that make the same name from other values.
// Thousands may make it from the same ones, so it skips over those.
func (t Reservations) Rivals(ctx context.Context, own ReservationRef) ([]*Doc[ReservationRef], error) {
	first := store.Range{Partition: t.partition, Prefix: hash(own.Name), Limit: smallPage}
	docs, err := Collect(decodeEach[ReservationRef](listSkipping(ctx, t.store, first, smallPage, skipPrefix(own.prefix()))))
	return slices.DeleteFunc(docs, func(doc *Doc[ReservationRef]) bool { return doc.Data.Cluster == own.Cluster }), err
}
