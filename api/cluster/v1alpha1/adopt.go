package v1alpha1

import "strings"

// AdoptAnnotation, on an existing resource, lets a composite resource or an Object take it
// over. Its value is KIND/NAME of the one that may, or "*" for any.
const AdoptAnnotation = "fnpipe.dev/adopt"

// Invites reports whether a value of [AdoptAnnotation] admits the owner of this kind and name.
// As for kubectl, the case of the kind does not matter.
func Invites(annotation, kind, name string) bool {
	annotation = strings.TrimSpace(annotation)
	invitedKind, invitedName, found := strings.Cut(annotation, "/")
	return annotation == "*" || found && strings.EqualFold(invitedKind, kind) && invitedName == name
}
