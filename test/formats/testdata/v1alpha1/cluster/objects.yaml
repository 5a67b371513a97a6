apiVersion: fnpipe.dev/v1alpha1
kind: Object
metadata: {name: settings}
spec:
  forProvider:
    manifest: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: fast}}
    deletionPropagationPolicy: Foreground
  managementPolicies: [Observe, Create, Update]
  deletionPolicy: Orphan
  providerConfigRef: {kind: ProviderConfig, name: edge}
  references:
  - dependsOn: {apiVersion: v1, kind: Secret, name: api, namespace: default}
  - patchesFrom: {apiVersion: v1, kind: ConfigMap, name: defaults, fieldPath: data.region}
    toFieldPath: data.region
  readiness: {policy: DeriveFromCelQuery, celQuery: object.data.mode == "fast"}
  connectionDetails: [{apiVersion: v1, kind: ConfigMap, name: settings, namespace: default, fieldPath: data.mode, toConnectionSecretKey: mode}]
  writeConnectionSecretToRef: {name: settings}
  secretData: Reveal
  watch: true
---
apiVersion: fnpipe.dev/v1alpha1
kind: ObservedObjectCollection
metadata: {name: pods}
spec:
  observeObjects:
    apiVersion: v1
    kind: Pod
    namespace: default
    selector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: Exists}]}
    ownedBy: {apiVersion: apps/v1, kind: Deployment, name: web}
  providerConfigRef: {kind: ClusterProviderConfig, name: wide}
  objectTemplate: {metadata: {labels: {app: web}, annotations: {owner: platform}}}
  maxMembers: 50
---
apiVersion: fnpipe.dev/v1alpha1
kind: ObservedObjectCollection
metadata: {name: events}
spec:
  observeObjects: {apiVersion: v1, kind: Event, eventsAbout: {apiVersion: apps/v1, kind: Deployment, name: web}}
---
apiVersion: fnpipe.dev/v1alpha1
kind: ProviderConfig
metadata: {name: edge}
spec:
  credentials: {source: Secret, secretRef: {name: edge, key: kubeconfig}}
---
apiVersion: fnpipe.dev/v1alpha1
kind: ClusterProviderConfig
metadata: {name: wide}
spec:
  credentials: {source: InjectedIdentity}
  allowedNamespaces: [default]
  targetNamespaces: [shop]
