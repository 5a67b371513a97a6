# Bind this to a ServiceAccount to let it call the runner.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fnpipe-caller
  namespace: fnpipe-system
rules:
- apiGroups: [fnpipe.dev]
  resources: [runners]
  verbs: [use]
---
# The account as which "fnpipe --runner cluster" calls. It can do nothing else.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fnpipe-caller
  namespace: fnpipe-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fnpipe-caller
  namespace: fnpipe-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: fnpipe-caller}
subjects:
- {kind: ServiceAccount, name: fnpipe-caller, namespace: fnpipe-system}
---
# Bind this to people to let them use "fnpipe --runner cluster".
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fnpipe-user
  namespace: fnpipe-system
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
- apiGroups: [""]
  resources: [pods/portforward]
  verbs: [get, create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [fnpipe-runner]
  verbs: [get]
- apiGroups: [""]
  resources: [serviceaccounts/token]
  resourceNames: [fnpipe-caller]
  verbs: [create]
