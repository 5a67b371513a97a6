# The label adds these rules to the controller's.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fnpipe-system-scheduledtasks
  labels:
    fnpipe.dev/aggregate-to: fnpipe-system-controller
rules:
- apiGroups: [tasks.example.org]
  resources: [scheduledtasks]
  verbs: [list, watch, patch]
- apiGroups: [tasks.example.org]
  resources: [scheduledtasks/status, scheduledtasks/finalizers]
  verbs: [update]
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, watch]
