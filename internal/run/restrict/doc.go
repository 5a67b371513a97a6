// Package restrict applies, on Linux, the rules that package confine has made of a policy.
// The sandbox's supervisor uses it, so it may import no more than that does.
package restrict
