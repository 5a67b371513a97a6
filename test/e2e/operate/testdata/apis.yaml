apiVersion: fnpipe.dev/v1alpha1
kind: CompositeResourceDefinition
metadata: {name: apps.SHOP.example.org}
spec:
  group: SHOP.example.org
  names: {kind: App, plural: apps}
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, required: [value], properties: {value: {type: string}}}
---
apiVersion: fnpipe.dev/v1alpha1
kind: Composition
metadata: {name: SHOP}
spec:
  compositeTypeRef: {apiVersion: SHOP.example.org/v1, kind: App}
  pipeline:
  - step: resources
    functionRef: {name: function-go-templating}
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      kind: GoTemplate
      source: Inline
      inline:
        template: |
          {{ $xr := .observed.composite.resource }}
          ---
          apiVersion: v1
          kind: ConfigMap
          metadata:
            name: {{ $xr.metadata.name }}-settings
            annotations: { {{ setResourceNameAnnotation "settings" }}, gotemplating.fn.crossplane.io/ready: "True" }
          data: {value: {{ quote $xr.spec.value }} }
          ---
          # It has a generated name, and a password that is made only while there is none.
          apiVersion: v1
          kind: Secret
          metadata:
            annotations: { {{ setResourceNameAnnotation "login" }}, gotemplating.fn.crossplane.io/ready: "True" }
          data:
            password: {{ dig "resources" "login" "resource" "data" "password" (randAlphaNum 16 | b64enc) .observed }}
          ---
          apiVersion: fnpipe.dev/v1alpha1
          kind: Object
          metadata:
            name: {{ $xr.metadata.name }}-web
            annotations: { {{ setResourceNameAnnotation "web" }} }
          spec:
            forProvider:
              manifest:
                apiVersion: apps/v1
                kind: Deployment
                spec:
                  replicas: 0
                  selector: {matchLabels: {app: web}}
                  template:
                    metadata: {labels: {app: web}}
                    spec: {containers: [{name: web, image: none}]}
  - step: ready
    functionRef: {name: function-auto-ready}
