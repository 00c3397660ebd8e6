package engine

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

// fromAnnouncements takes a cluster's facts from the config, or else from events.
func (s *clusterSyncer) fromAnnouncements(ctx context.Context, c ledger.Cluster, request syncRequest) (ledger.Cluster, error) {
	at := slices.IndexFunc(s.Config.Clusters, func(listed model.Cluster) bool { return listed.ID == request.id })
	allowed := request.announcement != nil && checkBounds(s.Config, TeamOf(ctx), c, *request.announcement, s.now()) == nil
	c.InConfig = at >= 0
	if request.forget && c.InConfig {
		return c, fmt.Errorf("%s %w: it is listed in the config", request.id, errNotForgotten)
	}
	c.Announcements = validAnnouncements(c, s.now())
	if allowed {
		c.Announcements = c.Announcements.Add(*request.announcement, s.now())
	}
	if n := len(c.Announcements.Creations); request.forget && n > 0 {
		deletion := c.Announcements.Creations[n-1]
		deletion.Deleted = true
		c.Announcements = c.Announcements.Add(deletion, s.now())
	}
	versions := c.Announcements.Current()
	if c.InConfig {
		versions = s.Config.Clusters[at : at+1]
	}
	if len(versions) == 0 {
		return s.rules.gone(c), nil
	}
	newest := s.rules.alive(ctx, c, versions[len(versions)-1], request.lookupWait)
	if len(newest.Conditions) == 0 || len(versions) == 1 {
		return newest, nil
	}

	// The newest announcement lacks something. An older one may supply it, even if
	// that one arrived later, so all are applied again in the order of their times.
	next := c
	for _, facts := range versions {
		next = s.rules.alive(ctx, next, facts, request.lookupWait)
	}
	desired := slices.DeleteFunc(next.Claims.Desired, model.Desired.Replaced)
	for i, d := range desired {
		if was := indexOfKey(c.Claims.Desired, d.Key); was >= 0 {
			desired[i].Since = c.Claims.Desired[was].Since
		}
	}
	for _, d := range newest.Claims.Desired {
		if d.Replaced() && indexOfKey(desired, d.Key) < 0 {
			desired = append(desired, d)
		}
	}
	next.Claims = c.Claims.WithDesired(desired, s.rules.withdrawal)
	next.Conditions = withSince(next.Conditions, c.Conditions, s.now())
	next.Access = newest.Access
	return next, nil
}

func indexOfKey(desired []model.Desired, key model.Key) int {
	return slices.IndexFunc(desired, func(d model.Desired) bool { return d.Key == key })
}

// validAnnouncements leaves out those that have expired, and corrects any dated in the future.
func validAnnouncements(c ledger.Cluster, now time.Time) model.AnnouncementLog {
	var claimedAt time.Time
	for _, desired := range c.Claims.Desired {
		claimedAt = earliest(claimedAt, desired.Since)
	}
	return c.Announcements.WithoutFuture(now, claimedAt).Expire(now)
}

// whyIgnored explains an announcement that changed no claim. It is nil if the
// announcement did change the cluster's facts.
func (s *clusterSyncer) whyIgnored(a model.Announcement, before, after ledger.Cluster) *Note {
	var why string
	switch {
	case after.InConfig:
		why = "the config lists the cluster, and has the last word"
	case s.isReleased(after):
		why = "the cluster is released"
	case isAbsent(before) == isAbsent(after) && (isAbsent(after) || reflect.DeepEqual(before.Facts, after.Facts)):
		why = cmp.Or(validAnnouncements(before, s.now()).WhyIgnored(a), "it says what was already known") + uidAdvice(a, after)
	case !isAbsent(after) && !mayHaveDNS(after) && len(after.Conditions) == 0:
		why = "no rule gives the cluster anything"
	default:
		return nil
	}
	return &Note{
		Reason: AnnouncementIgnored, Cluster: a.Cluster.ID, Event: a.EventID,
		Message: "the announcement changed nothing: " + why, Overruled: overruled(a, after),
	}
}

// uidAdvice says how to delete a cluster that a deletion has missed because their uids differ.
func uidAdvice(a model.Announcement, c ledger.Cluster) string {
	switch uid := c.Facts.Incarnation; {
	case !a.Deleted || isAbsent(c) || uid == a.Cluster.Incarnation:
		return ""
	case uid == "":
		return ". The cluster keeps its DNS: to delete it, give no uid"
	default:
		return fmt.Sprintf(". The cluster keeps its DNS: to delete it, give the uid %q", uid)
	}
}

// overruled says that the cluster is not as an announcement says. A deletion that names another uid
// is about a cluster that has been replaced, and so is true.
func overruled(a model.Announcement, c ledger.Cluster) bool {
	if uid := a.Cluster.Incarnation; a.Deleted {
		return !isAbsent(c) && (uid == "" || uid == c.Facts.Incarnation || c.InConfig)
	}
	return isAbsent(c) || !reflect.DeepEqual(a.Cluster, c.Facts)
}
