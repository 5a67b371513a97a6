apiVersion: v1
kind: Namespace
metadata:
  name: fnpipe-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Function pods, their templates and the FunctionConfigs.
apiVersion: v1
kind: Namespace
metadata:
  name: fnpipe-functions
  labels:
    pod-security.kubernetes.io/enforce: restricted
