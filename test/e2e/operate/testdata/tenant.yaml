---
{apiVersion: SHOP.example.org/v1, kind: App, metadata: {name: first, namespace: SHOP}, spec: {value: one}}
---
{apiVersion: SHOP.example.org/v1, kind: App, metadata: {name: second, namespace: SHOP}, spec: {value: one}}
---
apiVersion: fnpipe.dev/v1alpha1
kind: ClusterProviderConfig
metadata: {name: SHOP}
spec: {credentials: {source: InjectedIdentity}, allowedNamespaces: [SHOP], targetNamespaces: [SHOP]}
---
apiVersion: fnpipe.dev/v1alpha1
kind: Object
metadata: {name: granted, namespace: SHOP}
spec:
  providerConfigRef: {kind: ClusterProviderConfig, name: SHOP}
  forProvider: {manifest: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {chosen: x}}, data: {value: one}}}
  writeConnectionSecretToRef: {name: granted}
  connectionDetails: [{apiVersion: v1, kind: ConfigMap, name: granted, fieldPath: data.value, toConnectionSecretKey: value}]
---
apiVersion: fnpipe.dev/v1alpha1
kind: ObservedObjectCollection
metadata: {name: chosen, namespace: SHOP}
spec:
  observeObjects: {apiVersion: v1, kind: ConfigMap, selector: {matchLabels: {chosen: x}}}
