---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: compositeresourcedefinitions.fnpipe.dev
spec:
  group: fnpipe.dev
  names:
    categories:
    - fnpipe
    kind: CompositeResourceDefinition
    listKind: CompositeResourceDefinitionList
    plural: compositeresourcedefinitions
    shortNames:
    - fnxrd
    singular: compositeresourcedefinition
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Established')].status
      name: Established
      type: string
    - jsonPath: .spec.scope
      name: Scope
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: CompositeResourceDefinition defines a kind of composite resource.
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
            description: DefinitionSpec is Crossplane's, without claims.
            properties:
              connectionSecretKeys:
                description: ConnectionSecretKeys, unless it is empty, has the only
                  keys that a connection Secret gets.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              conversion:
                description: Conversion says how one version becomes another.
                properties:
                  strategy:
                    enum:
                    - None
                    - Webhook
                    type: string
                  webhook:
                    description: ConversionWebhook is the server that converts.
                    properties:
                      clientConfig:
                        description: WebhookClientConfig has either URL or Service.
                        properties:
                          caBundle:
                            format: byte
                            type: string
                          service:
                            description: WebhookService names the Service in front
                              of a webhook.
                            properties:
                              name:
                                type: string
                              namespace:
                                type: string
                              path:
                                type: string
                              port:
                                format: int32
                                type: integer
                            required:
                            - name
                            - namespace
                            type: object
                          url:
                            type: string
                        type: object
                      conversionReviewVersions:
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - conversionReviewVersions
                    type: object
                required:
                - strategy
                type: object
              defaultCompositionRef:
                description: DefaultCompositionRef is for a composite resource that
                  selects no Composition.
                properties:
                  name:
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              defaultCompositionRevisionSelector:
                description: DefaultCompositionRevisionSelector is for a composite
                  resource that has none.
                properties:
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                required:
                - matchLabels
                type: object
              defaultCompositionUpdatePolicy:
                description: DefaultCompositionUpdatePolicy is for a composite resource
                  that states none. The default is Automatic.
                enum:
                - Automatic
                - Manual
                type: string
              enforcedCompositionRef:
                description: EnforcedCompositionRef overrides what a composite resource
                  selects.
                properties:
                  name:
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              group:
                maxLength: 253
                type: string
              metadata:
                description: Metadata is copied to the CRD.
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
              names:
                description: DefinitionNames are the names of a kind of composite
                  resource.
                properties:
                  categories:
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  kind:
                    type: string
                  listKind:
                    type: string
                  plural:
                    type: string
                  shortNames:
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  singular:
                    type: string
                required:
                - kind
                - plural
                type: object
                x-kubernetes-validations:
                - message: the kind cannot change
                  rule: self.kind == oldSelf.kind
              scope:
                default: Namespaced
                description: |-
                  Scope LegacyCluster is Cluster with the layout of Crossplane v1: the
                  settings are in spec itself, not in spec.crossplane.
                enum:
                - Namespaced
                - Cluster
                - LegacyCluster
                type: string
                x-kubernetes-validations:
                - message: the scope cannot change
                  rule: self == oldSelf
              versions:
                items:
                  description: DefinitionVersion is one version of a kind of composite
                    resource.
                  properties:
                    additionalPrinterColumns:
                      items:
                        description: PrinterColumn is a column of "kubectl get".
                        properties:
                          description:
                            type: string
                          format:
                            type: string
                          jsonPath:
                            type: string
                          name:
                            type: string
                          priority:
                            description: Priority above 0 shows the column only in
                              the wide view.
                            format: int32
                            type: integer
                          type:
                            type: string
                        required:
                        - jsonPath
                        - name
                        - type
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    deprecated:
                      type: boolean
                    deprecationWarning:
                      type: string
                    name:
                      type: string
                    referenceable:
                      description: Referenceable marks the version that is stored,
                        and that Compositions are written for.
                      type: boolean
                    schema:
                      description: DefinitionSchema describes the spec and status
                        of a composite resource.
                      properties:
                        openAPIV3Schema:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                    served:
                      type: boolean
                    subresources:
                      description: DefinitionSubresources are those besides status,
                        which is always there.
                      properties:
                        scale:
                          description: ScaleSubresource names the fields behind /scale.
                          properties:
                            labelSelectorPath:
                              type: string
                            specReplicasPath:
                              type: string
                            statusReplicasPath:
                              type: string
                          required:
                          - specReplicasPath
                          - statusReplicasPath
                          type: object
                      type: object
                  required:
                  - name
                  - referenceable
                  - served
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: exactly one version must be referenceable, and it must
                    be served
                  rule: self.exists_one(v, v.referenceable) && self.all(v, v.served
                    || !v.referenceable)
            required:
            - group
            - names
            - versions
            type: object
          status:
            description: DefinitionStatus has the condition Established.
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
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name must be <spec.names.plural>.<spec.group>
          rule: self.metadata.name == self.spec.names.plural + '.' + self.spec.group
    served: true
    storage: true
    subresources:
      status: {}
