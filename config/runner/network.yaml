# Function pods hear only the runner, and reach nothing. A further policy can allow more.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fnpipe-functions
  namespace: fnpipe-functions
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/managed-by: fnpipe-runner
  policyTypes: [Ingress, Egress]
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: fnpipe-system
      podSelector:
        matchLabels:
          app.kubernetes.io/name: fnpipe-runner
    ports:
    - port: 9446
---
# The authenticated port and the metrics are open. Porch's port is not.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fnpipe-runner
  namespace: fnpipe-system
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: fnpipe-runner
  policyTypes: [Ingress]
  ingress:
  - ports:
    - port: 9443
    - port: 9464
