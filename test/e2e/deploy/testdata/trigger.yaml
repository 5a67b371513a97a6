# Stands in for Knative Eventing's CRD, with only the fields that the deployers write.
# The flag -trigger-crd names the real one.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: triggers.eventing.knative.dev}
spec:
  group: eventing.knative.dev
  scope: Namespaced
  names: {kind: Trigger, plural: triggers}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [broker, subscriber]
            properties:
              broker: {type: string}
              filter:
                type: object
                properties:
                  attributes: {type: object, additionalProperties: {type: string}}
              subscriber:
                type: object
                properties:
                  ref:
                    type: object
                    required: [apiVersion, kind, name]
                    properties: {apiVersion: {type: string}, kind: {type: string}, name: {type: string}}
