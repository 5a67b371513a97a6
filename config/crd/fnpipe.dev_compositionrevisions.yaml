---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: compositionrevisions.fnpipe.dev
spec:
  group: fnpipe.dev
  names:
    categories:
    - fnpipe
    kind: CompositionRevision
    listKind: CompositionRevisionList
    plural: compositionrevisions
    shortNames:
    - fnrev
    singular: compositionrevision
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.compositionName
      name: Composition
      type: string
    - jsonPath: .spec.revision
      name: Revision
      type: integer
    - jsonPath: .spec.composition.compositeTypeRef.kind
      name: XR-Kind
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          CompositionRevision is a Composition as it once was, with the function releases that it
          resolved to. It has the labels that the Composition had. The controller makes it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: RevisionSpec cannot change, but for its number.
            properties:
              composition:
                description: Recipe is the part of a Composition that a revision keeps.
                properties:
                  compositeTypeRef:
                    description: CompositeTypeReference names a kind at its referenceable
                      version.
                    properties:
                      apiVersion:
                        type: string
                      kind:
                        type: string
                    required:
                    - apiVersion
                    - kind
                    type: object
                  mode:
                    enum:
                    - Pipeline
                    type: string
                  pipeline:
                    items:
                      description: PipelineStep is one call of a function.
                      properties:
                        credentials:
                          items:
                            description: StepCredentials passes a Secret's data to
                              a function.
                            properties:
                              name:
                                type: string
                              secretRef:
                                description: StepSecretReference names a Secret.
                                properties:
                                  name:
                                    type: string
                                  namespace:
                                    minLength: 1
                                    type: string
                                required:
                                - name
                                - namespace
                                type: object
                              source:
                                enum:
                                - None
                                - Secret
                                type: string
                            required:
                            - name
                            - source
                            type: object
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        functionRef:
                          description: FunctionRef names a Function, or else is a
                            function ID.
                          properties:
                            name:
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        input:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        prefer:
                          enum:
                          - fastest
                          - newest
                          type: string
                        requirements:
                          description: |-
                            StepRequirements are fetched before a step's first call. A namespaced
                            composite resource may read them even outside its namespace.
                          properties:
                            requiredResources:
                              items:
                                description: RequiredResource selects by name, by
                                  labels, or everything of a kind.
                                properties:
                                  apiVersion:
                                    type: string
                                  kind:
                                    type: string
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  name:
                                    type: string
                                  namespace:
                                    type: string
                                  requirementName:
                                    type: string
                                required:
                                - apiVersion
                                - kind
                                - requirementName
                                type: object
                              type: array
                              x-kubernetes-list-map-keys:
                              - requirementName
                              x-kubernetes-list-type: map
                            requiredSchemas:
                              items:
                                description: RequiredSchema selects the OpenAPI schema
                                  of a kind.
                                properties:
                                  apiVersion:
                                    type: string
                                  kind:
                                    type: string
                                  requirementName:
                                    type: string
                                required:
                                - apiVersion
                                - kind
                                - requirementName
                                type: object
                              type: array
                              x-kubernetes-list-map-keys:
                              - requirementName
                              x-kubernetes-list-type: map
                          type: object
                        resources:
                          description: StepResources is what a step needs, as quantities.
                          properties:
                            cpu:
                              x-kubernetes-preserve-unknown-fields: true
                            memory:
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        step:
                          type: string
                        timeout:
                          description: Timeout bounds each call, and is a duration
                            such as "30s".
                          type: string
                      required:
                      - functionRef
                      - step
                      type: object
                    maxItems: 99
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - step
                    x-kubernetes-list-type: map
                  resourceRemoval:
                    description: |-
                      ResourceRemoval says when a resource that is no longer desired is deleted. Guarded, the
                      default, goes by the cause. Automatic deletes at once, and RequireApproval when the
                      composite resource's annotation fnpipe.dev/approve-deletion names its UID.
                    enum:
                    - Guarded
                    - Automatic
                    - RequireApproval
                    type: string
                  writeConnectionSecretsToNamespace:
                    description: WriteConnectionSecretsToNamespace is for a cluster-scoped
                      composite resource that names no Secret.
                    type: string
                required:
                - compositeTypeRef
                - pipeline
                type: object
                x-kubernetes-validations:
                - message: a revision cannot change
                  rule: self == oldSelf
              compositionName:
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: a revision cannot change
                  rule: self == oldSelf
              functions:
                description: Functions has an entry for each step.
                items:
                  description: ResolvedFunction is what a step's functionRef led to.
                  properties:
                    annotations:
                      additionalProperties:
                        type: string
                      type: object
                    digests:
                      additionalProperties:
                        type: string
                      type: object
                    name:
                      type: string
                    package:
                      description: Package and Annotations are those of the Function,
                        if there was one.
                      type: string
                    version:
                      description: Version and Digests identify the release, as in
                        a lock.
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 99
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: a revision cannot change
                  rule: self == oldSelf
              revision:
                description: Revision counts from 1. A revision that its Composition
                  returns to gets the next number.
                format: int64
                minimum: 1
                type: integer
                x-kubernetes-validations:
                - message: the number can only grow
                  rule: self >= oldSelf
            required:
            - composition
            - compositionName
            - functions
            - revision
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
