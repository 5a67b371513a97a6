# The release let these Objects take a resource uninvited, or left no mark on what they made.
apiVersion: v1
kind: ConfigMap
metadata: {name: adopted, namespace: SHOP}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: patched, namespace: SHOP}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: doomed, namespace: SHOP}
---
apiVersion: fnpipe.dev/v1alpha1
kind: Object
metadata: {name: adopted, namespace: SHOP}
spec:
  managementPolicies: ["*"]
  forProvider: {manifest: {apiVersion: v1, kind: ConfigMap, data: {value: one}}}
---
apiVersion: fnpipe.dev/v1alpha1
kind: Object
metadata: {name: patched, namespace: SHOP}
spec:
  managementPolicies: [Observe, Update]
  forProvider: {manifest: {apiVersion: v1, kind: ConfigMap, data: {value: one}}}
---
apiVersion: fnpipe.dev/v1alpha1
kind: Object
metadata: {name: doomed, namespace: SHOP}
spec:
  managementPolicies: [Observe, Delete]
  forProvider: {manifest: {apiVersion: v1, kind: ConfigMap, data: {value: one}}}
---
apiVersion: fnpipe.dev/v1alpha1
kind: Object
metadata: {name: orphaning, namespace: SHOP}
spec:
  deletionPolicy: Orphan
  forProvider: {manifest: {apiVersion: v1, kind: ConfigMap, data: {value: one}}}
---
apiVersion: fnpipe.dev/v1alpha1
kind: Object
metadata: {name: seed, namespace: SHOP}
spec:
  managementPolicies: [Observe, Create]
  forProvider: {manifest: {apiVersion: v1, kind: Secret, stringData: {key: first-value}}}
  writeConnectionSecretToRef: {name: seed-connection}
  connectionDetails: [{apiVersion: v1, kind: Secret, name: seed, fieldPath: data.key, toConnectionSecretKey: key}]
