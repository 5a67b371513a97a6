apiVersion: v1
kind: ServiceAccount
metadata:
  name: fnpipe-runner
  namespace: fnpipe-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fnpipe-system-runner
rules:
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fnpipe-system-runner
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fnpipe-system-runner}
subjects:
- {kind: ServiceAccount, name: fnpipe-runner, namespace: fnpipe-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fnpipe-runner
  namespace: fnpipe-system
rules:
- apiGroups: [""]
  resources: [secrets, configmaps]
  resourceNames: [fnpipe-runner]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fnpipe-runner
  namespace: fnpipe-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: fnpipe-runner}
subjects:
- {kind: ServiceAccount, name: fnpipe-runner, namespace: fnpipe-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fnpipe-runner
  namespace: fnpipe-functions
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch, create, delete]
- apiGroups: [""]
  resources: [podtemplates]
  verbs: [get, list, watch, create]
- apiGroups: [""]
  resources: [services]
  verbs: [get, create]
# Pull secrets. Whoever can create a pod here could mount any of them anyway.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list, create, update, delete]
- apiGroups: [fnpipe.dev]
  resources: [servicetemplates]
  verbs: [get, list, watch, create]
- apiGroups: [fnpipe.dev]
  resources: [functionconfigs]
  verbs: [list, watch, create, patch]
- apiGroups: [config.porch.kpt.dev]
  resources: [functionconfigs]
  verbs: [list, watch]
- apiGroups: [fnpipe.dev]
  resources: [functionconfigs/status]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fnpipe-runner
  namespace: fnpipe-functions
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: fnpipe-runner}
subjects:
- {kind: ServiceAccount, name: fnpipe-runner, namespace: fnpipe-system}
