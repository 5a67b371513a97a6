---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: observedobjectcollections.fnpipe.dev
spec:
  group: fnpipe.dev
  names:
    categories:
    - fnpipe
    kind: ObservedObjectCollection
    listKind: ObservedObjectCollectionList
    plural: observedobjectcollections
    shortNames:
    - fncol
    singular: observedobjectcollection
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.observeObjects.kind
      name: Kind
      type: string
    - jsonPath: .status.memberCount
      name: Members
      type: integer
    - jsonPath: .spec.providerConfigRef.name
      name: ProviderConfig
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: Synced
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ObservedObjectCollection keeps one observe-only Object for each
          resource that it selects.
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
            description: CollectionSpec is provider-kubernetes's, with more ways to
              select and a limit.
            properties:
              maxMembers:
                default: 1000
                description: MaxMembers bounds the members. Past it, the newest matches
                  are kept.
                format: int32
                maximum: 10000
                minimum: 1
                type: integer
              objectTemplate:
                description: MemberTemplate is what every member carries.
                properties:
                  metadata:
                    description: MemberMetadata is the labels and annotations of a
                      member.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                type: object
              observeObjects:
                description: ObserveObjects selects the resources of a kind that meet
                  every criterion given.
                properties:
                  apiVersion:
                    minLength: 1
                    type: string
                  eventsAbout:
                    description: EventsAbout selects the Events about an object.
                    properties:
                      apiVersion:
                        minLength: 1
                        type: string
                      kind:
                        minLength: 1
                        type: string
                      name:
                        minLength: 1
                        type: string
                    required:
                    - apiVersion
                    - kind
                    - name
                    type: object
                  kind:
                    minLength: 1
                    type: string
                  namespace:
                    description: |-
                      Namespace defaults to every namespace that the collection may reach. If ownedBy
                      or eventsAbout names a namespaced object, it defaults to the collection's own.
                    type: string
                  ownedBy:
                    description: OwnedBy selects the descendants of an object, through
                      any kinds between.
                    properties:
                      apiVersion:
                        minLength: 1
                        type: string
                      kind:
                        minLength: 1
                        type: string
                      name:
                        minLength: 1
                        type: string
                    required:
                    - apiVersion
                    - kind
                    - name
                    type: object
                  selector:
                    description: |-
                      A label selector is a label query over a set of resources. The result of matchLabels and
                      matchExpressions are ANDed. An empty label selector matches all objects. A null
                      label selector matches no objects.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                required:
                - apiVersion
                - kind
                type: object
                x-kubernetes-validations:
                - message: eventsAbout needs the kind Event, of v1 or events.k8s.io/v1
                  rule: '!has(self.eventsAbout) || (self.kind == ''Event'' && self.apiVersion
                    in [''v1'', ''events.k8s.io/v1''])'
                - message: set only one of eventsAbout and ownedBy
                  rule: '!has(self.eventsAbout) || !has(self.ownedBy)'
              providerConfigRef:
                description: ProviderConfigRef, if absent, confines the collection
                  to its own namespace of this cluster.
                properties:
                  kind:
                    default: ProviderConfig
                    enum:
                    - ProviderConfig
                    - ClusterProviderConfig
                    type: string
                  name:
                    minLength: 1
                    type: string
                required:
                - name
                type: object
            required:
            - observeObjects
            type: object
          status:
            description: CollectionStatus has the conditions Synced and Ready, and
              says how to find the members.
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
              memberCount:
                format: int32
                type: integer
              members:
                description: Members has the names of the first 100 member Objects,
                  in order.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              membershipLabel:
                additionalProperties:
                  type: string
                description: MembershipLabel selects the members.
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name is a label's value, so it can have at most 63 characters
          rule: size(self.metadata.name) < 64
    served: true
    storage: true
    subresources:
      status: {}
