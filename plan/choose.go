package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
)

// Choose picks a candidate for a step, and records why each other one lost.
// Candidates come in order of their executors' speed, fastest first. It is a
// pure function.
func Choose(step Step, candidates []Candidate, policy Policy) Choice {
	choice := Choice{Step: step, Candidates: slices.Clone(candidates)}
	pin := policy.LockFor(step).pin(step)
	if choice.Reason = lockObjection(step, pin, policy); choice.Reason != "" {
		choice.Candidates = nil
		return choice
	}

	prefer := policy.preference(step)
	var best *Candidate
	for i := range choice.Candidates {
		c := &choice.Candidates[i]
		if c.Offer != nil {
			c.Lost = objection(step, *c.Offer, pin, policy)
		}
		if c.Lost == "" && (best == nil || beats(c, best, prefer)) {
			best = c
		}
	}
	if best == nil {
		choice.Reason = "every executor declined"
		return choice
	}

	rivals := 0
	for i := range choice.Candidates {
		if c := &choice.Candidates[i]; c != best && c.Lost == "" {
			c.Lost = defeat(c, best, prefer)
			rivals++
		}
	}
	choice.Executor, choice.Offer = best.Executor, best.Offer
	choice.Reason = reason(step, *best.Offer, prefer, pin != nil, rivals)
	choice.Notes = unenforced(step.Limits, *best)
	return choice
}

func (p Policy) preference(step Step) Preference {
	return cmp.Or(p.Prefer, step.Prefer, p.DefaultPrefer, Fastest)
}

func lockObjection(step Step, pin *executor.Release, policy Policy) string {
	tag := step.Function.Tag
	switch {
	case pin == nil && policy.Locked && step.Lockable():
		return `the lock has no entry for it; run "fnpipe lock"`
	case pin != nil && !tag.IsLiteral() && function.Tag(pin.Version).Version() != nil && !tag.Admits(pin.Version):
		return fmt.Sprintf(`the lock has %s, which its tag does not admit; run "fnpipe lock --update"`, pin.Version)
	default:
		return ""
	}
}

// objection returns why an offer cannot serve a step, or "".
func objection(step Step, offer executor.Offer, pin *executor.Release, policy Policy) string {
	ref, need, capacity := step.Function, step.Limits, offer.Capacity
	switch {
	case step.Protocol == function.ProtocolKRM && offer.Protocol() != function.ProtocolKRM:
		return "it is a composition function, not a KRM function"
	case offer.StandIn != "" && !policy.StandIn:
		return fmt.Sprintf("%s; pass --stand-in to let the builtin's %s serve", offer.StandIn, offer.Version)
	case offer.StandIn != "":
	case ref.Digest != "" && offer.Digests[executor.ImageDigest] != ref.Digest:
		return "only the image itself can serve a digest"
	case pin != nil:
		if lost := pinObjection(offer.Release, *pin); lost != "" {
			return lost
		}
	case ref.Digest == "" && !ref.Tag.Admits(offer.Version) && !slices.Contains(offer.Aliases, string(ref.Tag)):
		return fmt.Sprintf("no match for tag %q", ref.Tag)
	}
	switch {
	case policy.Offline && offer.NeedsNetwork:
		return `it needs the network, which --offline forbids; run "fnpipe install" first`
	case capacity.Memory > 0 && need.Memory > capacity.Memory:
		return fmt.Sprintf("the step needs %s of memory, and it can give %s",
			function.FormatMemory(need.Memory), function.FormatMemory(capacity.Memory))
	case capacity.MilliCPU > 0 && need.MilliCPU > capacity.MilliCPU:
		return fmt.Sprintf("the step needs %g cores, and it can give %g", float64(need.MilliCPU)/1000, float64(capacity.MilliCPU)/1000)
	}
	return ""
}

// pinObjection lets a release without digests, which is a builtin, pass on its version alone.
func pinObjection(offered, pin executor.Release) string {
	if offered.Version != pin.Version && (function.Tag(pin.Version).Version() == nil || !function.Tag(pin.Version).Admits(offered.Version)) {
		return "the lock has " + pin.Version
	}
	compared := false
	for _, kind := range slices.Sorted(maps.Keys(offered.Digests)) {
		if want, ok := pin.Digests[kind]; ok && want != offered.Digests[kind] {
			return fmt.Sprintf(`its %s digest is %s, but the lock has %s; if you expect that, run "fnpipe lock --update"`, kind, offered.Digests[kind], want)
		} else if ok {
			compared = true
		}
	}
	if len(pin.Digests) > 0 && len(offered.Digests) > 0 && !compared {
		return `the lock has no digest for this build of it; run "fnpipe install", or "fnpipe lock --update"`
	}
	return ""
}

// beats reports whether c is better than best, whose executor is no slower.
func beats(c, best *Candidate, prefer Preference) bool {
	if prefer == Fastest && c.Executor != best.Executor {
		return false
	}
	if (c.Offer.StandIn == "") != (best.Offer.StandIn == "") {
		return c.Offer.StandIn == ""
	}
	return compareVersions(c.Offer.Version, best.Offer.Version, prefer) > 0
}

// compareVersions ranks a tag that floats, such as "latest" or "v0.4", above any
// version if the newest is wanted: whatever it points to is the newest there is.
func compareVersions(a, b string, prefer Preference) int {
	rank := func(release string) int {
		switch {
		case function.Tag(release).Version() != nil:
			return 1
		case release != "" && prefer == Newest:
			return 2
		default:
			return 0
		}
	}
	if rank(a) != 1 || rank(b) != 1 {
		return cmp.Compare(rank(a), rank(b))
	}
	x, y := function.Tag(a).Version(), function.Tag(b).Version()
	isStable := func(prerelease string) int { return 1 - min(len(prerelease), 1) }
	return cmp.Or(cmp.Compare(isStable(x.Prerelease()), isStable(y.Prerelease())), x.Compare(y))
}

func defeat(c, best *Candidate, prefer Preference) string {
	switch order := compareVersions(c.Offer.Version, best.Offer.Version, prefer); {
	case c.Offer.StandIn != "" && best.Offer.StandIn == "":
		return "only a stand-in"
	case order < 0 && (prefer == Newest || c.Executor == best.Executor):
		return "older than " + best.Offer.Version
	case c.Executor == best.Executor:
		return best.Offer.Origin + " comes first"
	case order > 0:
		return "newer, but slower than " + best.Executor + " and prefer is fastest"
	default:
		return "slower than " + best.Executor
	}
}

func reason(step Step, offer executor.Offer, prefer Preference, pinned bool, rivals int) string {
	match := "release for " + string(step.Function.Tag)
	if step.Function.Tag == "" {
		match = "release"
	}
	switch {
	case !step.Lockable():
		return "the step names " + offer.Origin
	case offer.StandIn != "":
		return "stands in, by --stand-in"
	case pinned:
		return "pinned by the lock"
	case step.Function.Digest != "":
		return "pinned by digest"
	case rivals == 0:
		return "the only " + match
	case prefer == Newest:
		return "the newest " + match
	default:
		return "the fastest executor's newest " + match
	}
}

func unenforced(limits function.Limits, c Candidate) (notes []string) {
	if limits.Memory > 0 && !c.Offer.EnforcesMemory {
		notes = append(notes, c.Executor+" cannot enforce resources.memory here")
	}
	if limits.MilliCPU > 0 && !c.Offer.EnforcesCPU {
		notes = append(notes, c.Executor+" cannot enforce resources.cpu here")
	}
	return notes
}
