apiVersion: v1
kind: ServiceAccount
metadata:
  name: fnpipe-controller
  namespace: fnpipe-system
---
# The controller has the rules of every ClusterRole with this label. That is how
# you grant it the kinds that it composes: see docs/controller.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fnpipe-system-controller
aggregationRule:
  clusterRoleSelectors:
  - matchLabels:
      fnpipe.dev/aggregate-to: fnpipe-system-controller
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fnpipe-system-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fnpipe-system-controller}
subjects:
- {kind: ServiceAccount, name: fnpipe-controller, namespace: fnpipe-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fnpipe-system-compositions
  labels:
    fnpipe.dev/aggregate-to: fnpipe-system-controller
rules:
- apiGroups: [fnpipe.dev]
  resources: [compositions, functions, environmentconfigs]
  verbs: [list, watch]
- apiGroups: [fnpipe.dev]
  resources: [compositions/status]
  verbs: [update]
- apiGroups: [fnpipe.dev]
  resources: [compositionrevisions]
  verbs: [list, watch, create, patch, delete]
- apiGroups: [fnpipe.dev]
  resources: [compositeresourcedefinitions]
  verbs: [list, watch, patch]
- apiGroups: [fnpipe.dev]
  resources: [compositeresourcedefinitions/status, compositeresourcedefinitions/finalizers]
  verbs: [update]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch, create, patch, delete]
# The one policy that keeps the CRDs while they are in use: see docs/operating.md.
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  resourceNames: [fnpipe-system-in-use]
  verbs: [create, patch, delete]
# A Composition may compose these.
- apiGroups: [fnpipe.dev]
  resources: [objects, observedobjectcollections]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
# For credentials and connection Secrets. To allow them only in some namespaces,
# remove the label and bind this role in each of those.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fnpipe-system-secrets
  labels:
    fnpipe.dev/aggregate-to: fnpipe-system-controller
rules:
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fnpipe-controller
  namespace: fnpipe-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [fnpipe-controller]
  verbs: [get, update]
- apiGroups: [fnpipe.dev]
  resources: [runners]
  verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fnpipe-controller
  namespace: fnpipe-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: fnpipe-controller}
subjects:
- {kind: ServiceAccount, name: fnpipe-controller, namespace: fnpipe-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fnpipe-controller
  namespace: fnpipe-functions
rules:
- apiGroups: [fnpipe.dev]
  resources: [functionconfigs]
  verbs: [list, watch]
- apiGroups: [fnpipe.dev]
  resources: [functionconfigs/status]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fnpipe-controller
  namespace: fnpipe-functions
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: fnpipe-controller}
subjects:
- {kind: ServiceAccount, name: fnpipe-controller, namespace: fnpipe-system}
