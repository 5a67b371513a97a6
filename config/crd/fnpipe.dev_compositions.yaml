---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: compositions.fnpipe.dev
spec:
  group: fnpipe.dev
  names:
    categories:
    - fnpipe
    kind: Composition
    listKind: CompositionList
    plural: compositions
    shortNames:
    - fncomp
    singular: composition
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.compositeTypeRef.kind
      name: XR-Kind
      type: string
    - jsonPath: .spec.compositeTypeRef.apiVersion
      name: XR-APIVersion
      type: string
    - jsonPath: .status.rollouts[0].revision
      name: Revision
      type: string
    - jsonPath: .status.conditions[?(@.type=='RolledOut')].reason
      name: Rollout
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Composition is a pipeline of functions for one kind of composite
          resource.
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
            description: CompositionSpec is Crossplane's, with ResourceRemoval, limits
              on steps, and rollouts.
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
                        description: StepCredentials passes a Secret's data to a function.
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
                      description: FunctionRef names a Function, or else is a function
                        ID.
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
                            description: RequiredResource selects by name, by labels,
                              or everything of a kind.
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
                      description: Timeout bounds each call, and is a duration such
                        as "30s".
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
              revisionHistoryLimit:
                description: RevisionHistoryLimit is how many revisions are kept,
                  besides those in use. The default is 10.
                format: int32
                minimum: 1
                type: integer
              rollout:
                description: RolloutSpec says how a new revision reaches the composite
                  resources that follow their Composition.
                properties:
                  intervalSeconds:
                    description: IntervalSeconds is how long each stage is watched.
                      The default is the controller's --rollout-interval.
                    format: int32
                    minimum: 0
                    type: integer
                  maxUnsynced:
                    description: MaxUnsynced is how many may stop being Synced without
                      halting the rollout.
                    format: int32
                    minimum: 0
                    type: integer
                  stages:
                    description: |-
                      Stages are the percentages that have the revision after each stage. A last stage
                      takes the rest. The default is 10 and 50, and [100] moves all at once.
                    items:
                      format: int32
                      maximum: 100
                      minimum: 1
                      type: integer
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              writeConnectionSecretsToNamespace:
                description: WriteConnectionSecretsToNamespace is for a cluster-scoped
                  composite resource that names no Secret.
                type: string
            required:
            - compositeTypeRef
            - pipeline
            type: object
          status:
            description: CompositionStatus tells of revisions and rollouts.
            properties:
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              inUse:
                description: InUse lists the revisions that composite resources have.
                items:
                  description: RevisionUse counts the composite resources that have
                    a revision.
                  properties:
                    holding:
                      format: int32
                      type: integer
                    pinned:
                      description: Pinned have the update policy Manual, and Holding
                        wait for the revision's deletions to be approved.
                      format: int32
                      type: integer
                    revision:
                      type: string
                    total:
                      format: int32
                      type: integer
                  required:
                  - revision
                  - total
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              latestRevision:
                description: LatestRevision names the last that was made of the Composition.
                type: string
              rollouts:
                description: Rollouts has one entry for no compositionRevisionSelector,
                  and one for each that is in use.
                items:
                  description: Rollout is the way of one revision to the composite
                    resources that share a selector.
                  properties:
                    message:
                      description: Message says why it is halted.
                      type: string
                    phase:
                      enum:
                      - Progressing
                      - Halted
                      - Complete
                      type: string
                    revision:
                      type: string
                    selector:
                      type: string
                    stable:
                      description: Stable is the last revision whose rollout was complete.
                      type: string
                    stage:
                      description: Stage counts from 0. WatchedSince is when all of
                        that stage had run the revision.
                      format: int32
                      type: integer
                    total:
                      format: int32
                      type: integer
                    updated:
                      description: Updated of Total composite resources have the revision.
                      format: int32
                      type: integer
                    watchedSince:
                      format: date-time
                      type: string
                  required:
                  - phase
                  - revision
                  - total
                  - updated
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
