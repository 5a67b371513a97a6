apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: webservices.platform.example.org
spec:
  group: platform.example.org
  scope: Namespaced
  names:
    kind: WebService
    plural: webservices
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [image]
            properties:
              image: {type: string}
              port: {type: integer, default: 8080, minimum: 1, maximum: 65535}
              size: {type: string, default: small, enum: [small, large]}
              public: {type: boolean, default: false}
          status:
            type: object
            properties:
              url: {type: string}
