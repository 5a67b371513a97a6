apiVersion: v1
kind: Service
metadata:
  name: function-runner
  namespace: fnpipe-system
spec:
  selector:
    app.kubernetes.io/name: fnpipe-runner
  ports:
  - name: grpc
    port: 9445
---
# This port has no TLS and no authentication, so only Porch may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fnpipe-runner-porch
  namespace: fnpipe-system
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: fnpipe-runner
  policyTypes: [Ingress]
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: porch-system
    ports:
    - port: 9445
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fnpipe-runner-porch
  namespace: porch-fn-system
rules:
- apiGroups: [config.porch.kpt.dev]
  resources: [functionconfigs]
  verbs: [list, watch, patch]
- apiGroups: [config.porch.kpt.dev]
  resources: [functionconfigs/status]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fnpipe-runner-porch
  namespace: porch-fn-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: fnpipe-runner-porch}
subjects:
- {kind: ServiceAccount, name: fnpipe-runner, namespace: fnpipe-system}
