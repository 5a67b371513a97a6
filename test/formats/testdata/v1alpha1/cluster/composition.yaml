apiVersion: fnpipe.dev/v1alpha1
kind: CompositeResourceDefinition
metadata: {name: apps.stored.example.org}
spec:
  group: stored.example.org
  names: {kind: App, listKind: AppList, plural: apps, singular: app, shortNames: [ap], categories: [shop]}
  scope: Namespaced
  conversion: {strategy: None}
  metadata: {labels: {team: shop}, annotations: {owner: platform}}
  connectionSecretKeys: [password]
  defaultCompositionRef: {name: app}
  enforcedCompositionRef: {name: app}
  defaultCompositionUpdatePolicy: Automatic
  versions:
  - name: v1
    served: true
    referenceable: true
    deprecated: true
    deprecationWarning: use v2
    schema:
      openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}
    additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size}]
    subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
---
apiVersion: fnpipe.dev/v1alpha1
kind: Composition
metadata: {name: app}
spec:
  compositeTypeRef: {apiVersion: stored.example.org/v1, kind: App}
  mode: Pipeline
  resourceRemoval: RequireApproval
  writeConnectionSecretsToNamespace: secrets
  pipeline:
  - step: render
    functionRef: {name: templates}
    input: {apiVersion: gotemplating.fn.crossplane.io/v1beta1, kind: GoTemplate, source: Inline, inline: {template: ""}}
    credentials: [{name: api, source: Secret, secretRef: {namespace: secrets, name: api}}]
    requirements:
      requiredResources:
      - {requirementName: one, apiVersion: v1, kind: ConfigMap, namespace: shared, name: defaults}
      - {requirementName: many, apiVersion: v1, kind: ConfigMap, matchLabels: {app: web}}
      requiredSchemas: [{requirementName: deployment, apiVersion: apps/v1, kind: Deployment}]
    resources: {memory: 1Gi, cpu: 1}
    timeout: 30s
    prefer: newest
---
apiVersion: fnpipe.dev/v1alpha1
kind: Function
metadata: {name: templates}
spec: {package: "xpkg.crossplane.io/crossplane-contrib/function-go-templating:v0.11.0"}
---
apiVersion: fnpipe.dev/v1alpha1
kind: EnvironmentConfig
metadata: {name: staging}
data: {region: eu, replicas: 2}
