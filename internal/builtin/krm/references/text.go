package references

import (
	"strings"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// This file follows the references that are written as one string.

func (f follower) annotations(path []yamltree.PathStep, n *yamltree.Node) {
	rewrite := func(key string, follow func(path []yamltree.PathStep, text string) string) {
		if old := n.Get(key).Text(); old != "" {
			if text := follow(child(path, key), old); text != old {
				n.SetString(key, text)
			}
		}
	}
	rewrite("config.kubernetes.io/depends-on", f.dependsOn)
	rewrite("cert-manager.io/inject-ca-from", f.namespacedName(groupKind{"cert-manager.io", "Certificate"}))
	rewrite("cert-manager.io/inject-ca-from-secret", f.namespacedName(groupKind{"", "Secret"}))
}

// dependsOn follows each of GROUP/KIND/NAME and GROUP/namespaces/NAMESPACE/KIND/NAME, and keeps the space around them.
func (f follower) dependsOn(path []yamltree.PathStep, text string) string {
	entries, form := strings.Split(text, ","), DependsOn
	if len(entries) > 1 {
		form = DependsOnList
	}
	for i, padded := range entries {
		entry := strings.TrimSpace(padded)
		parts := strings.Split(entry, "/")
		switch {
		case len(parts) == 3:
			parts[2] = f.locate(Reference{parts[0], parts[1], Target{Name: parts[2]}, form, path}).Name
		case len(parts) == 5 && parts[1] == "namespaces" && parts[2] != "":
			target := f.locate(Reference{parts[0], parts[3], Target{parts[2], parts[4]}, form, path})
			parts[2], parts[4] = target.Namespace, target.Name
		}
		entries[i] = strings.Replace(padded, entry, strings.Join(parts, "/"), 1)
	}
	return strings.Join(entries, ",")
}

// namespacedName follows NAMESPACE/NAME.
func (f follower) namespacedName(to groupKind) func([]yamltree.PathStep, string) string {
	return func(path []yamltree.PathStep, text string) string {
		namespace, name, ok := strings.Cut(text, "/")
		if !ok || namespace == "" {
			return text
		}
		target := f.locate(Reference{to.group, to.kind, Target{namespace, name}, Field, path})
		return target.Namespace + "/" + target.Name
	}
}

// accountName follows the user name of a ServiceAccount, and the group of all in a namespace.
func (f follower) accountName(path []yamltree.PathStep, name string) string {
	const user, group = "system:serviceaccount:", "system:serviceaccounts:"
	if namespace, ok := strings.CutPrefix(name, group); ok {
		return group + f.locate(Reference{Kind: "Namespace", Target: Target{Name: namespace}, Path: path}).Name
	}
	rest, isAccount := strings.CutPrefix(name, user)
	namespace, account, ok := strings.Cut(rest, ":")
	if !isAccount || !ok {
		return name
	}
	target := f.locate(Reference{Kind: "ServiceAccount", Target: Target{namespace, account}, Path: path})
	return user + target.Namespace + ":" + target.Name
}
