# What the controllers of Objects and collections need for themselves. Grant the
# kinds that they manage or observe with a role of your own: see docs/objects.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fnpipe-system-objects
  labels:
    fnpipe.dev/aggregate-to: fnpipe-system-controller
rules:
- apiGroups: [fnpipe.dev]
  resources: [objects]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [fnpipe.dev]
  resources: [observedobjectcollections]
  verbs: [list, watch]
- apiGroups: [fnpipe.dev]
  resources: [providerconfigs, clusterproviderconfigs]
  verbs: [list, watch, patch]
- apiGroups: [fnpipe.dev]
  resources: [objects/status, objects/finalizers, observedobjectcollections/status, observedobjectcollections/finalizers]
  verbs: [update]
# To see that an Object's namespace is being deleted.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
