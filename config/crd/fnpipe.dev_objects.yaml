---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: objects.fnpipe.dev
spec:
  group: fnpipe.dev
  names:
    categories:
    - fnpipe
    kind: Object
    listKind: ObjectList
    plural: objects
    shortNames:
    - fnobj
    singular: object
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.forProvider.manifest.kind
      name: Kind
      type: string
    - jsonPath: .status.atProvider.manifest.metadata.name
      name: Resource
      type: string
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
        description: Object manages or observes one resource of any kind, in this
          cluster or another.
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
            description: ObjectSpec is that of provider-kubernetes's namespaced Object,
              with SecretData.
            properties:
              connectionDetails:
                description: ConnectionDetails are read in the resource's cluster.
                items:
                  description: ConnectionDetail copies a field of an object to a key
                    of the connection Secret.
                  properties:
                    apiVersion:
                      type: string
                    fieldPath:
                      minLength: 1
                      type: string
                    kind:
                      type: string
                    name:
                      minLength: 1
                      type: string
                    namespace:
                      description: Namespace defaults to the Object's.
                      type: string
                    toConnectionSecretKey:
                      pattern: ^[-._a-zA-Z0-9]+$
                      type: string
                  required:
                  - apiVersion
                  - fieldPath
                  - kind
                  - name
                  - toConnectionSecretKey
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              deletionPolicy:
                description: DeletionPolicy Orphan takes Delete out of the management
                  policy "*".
                enum:
                - Delete
                - Orphan
                type: string
              forProvider:
                description: ObjectParameters describe the resource.
                properties:
                  deletionPropagationPolicy:
                    description: DeletionPropagationPolicy is for the resource's dependents.
                      The default is Background.
                    enum:
                    - Orphan
                    - Background
                    - Foreground
                    type: string
                  manifest:
                    description: Manifest is the resource. Its name and namespace
                      default to the Object's.
                    type: object
                    x-kubernetes-embedded-resource: true
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - manifest
                type: object
              managementPolicies:
                default:
                - '*'
                description: ManagementPolicies are the actions allowed. An empty
                  list pauses the Object.
                items:
                  description: ManagementAction is something that an Object may do
                    to its resource.
                  enum:
                  - Observe
                  - Create
                  - Update
                  - Delete
                  - LateInitialize
                  - '*'
                  type: string
                maxItems: 6
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: every other action needs Observe
                  rule: size(self) == 0 || '*' in self || 'Observe' in self
              providerConfigRef:
                description: ProviderConfigRef, if absent, confines the Object to
                  its own namespace of this cluster.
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
              readiness:
                description: Readiness says when an Object is Ready.
                properties:
                  celQuery:
                    description: CELQuery is a Boolean expression in which "object"
                      is the live resource.
                    maxLength: 4096
                    type: string
                  policy:
                    description: Policy defaults to SuccessfulCreate.
                    enum:
                    - SuccessfulCreate
                    - DeriveFromObject
                    - AllTrue
                    - DeriveFromCelQuery
                    type: string
                type: object
                x-kubernetes-validations:
                - message: the policy DeriveFromCelQuery needs a celQuery
                  rule: '!has(self.policy) || self.policy != ''DeriveFromCelQuery''
                    || (has(self.celQuery) && size(self.celQuery) > 0)'
              references:
                description: References name objects of this cluster that must exist
                  first.
                items:
                  description: ObjectReference is a dependency, or a field to copy
                    into the manifest.
                  properties:
                    dependsOn:
                      description: 'DependsOn names an object: by default an Object
                        in the same namespace.'
                      properties:
                        apiVersion:
                          default: fnpipe.dev/v1alpha1
                          type: string
                        kind:
                          default: Object
                          type: string
                        name:
                          minLength: 1
                          type: string
                        namespace:
                          type: string
                      required:
                      - name
                      type: object
                    patchesFrom:
                      description: PatchesFrom names a field of an object.
                      properties:
                        apiVersion:
                          default: fnpipe.dev/v1alpha1
                          type: string
                        fieldPath:
                          minLength: 1
                          type: string
                        kind:
                          default: Object
                          type: string
                        name:
                          minLength: 1
                          type: string
                        namespace:
                          type: string
                      required:
                      - fieldPath
                      - name
                      type: object
                    toFieldPath:
                      description: ToFieldPath is a path in the manifest. The default
                        is patchesFrom.fieldPath.
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set dependsOn or patchesFrom
                    rule: has(self.dependsOn) || has(self.patchesFrom)
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              secretData:
                description: SecretData says whether the status shows the values of
                  a Secret. The default is Redact.
                enum:
                - Redact
                - Reveal
                type: string
              watch:
                description: 'Watch has no effect: every resource is watched.'
                type: boolean
              writeConnectionSecretToRef:
                description: WriteConnectionSecretToRef names a Secret in the Object's
                  namespace.
                properties:
                  name:
                    minLength: 1
                    type: string
                required:
                - name
                type: object
            required:
            - forProvider
            type: object
          status:
            description: ObjectStatus has the conditions Synced and Ready, and the
              live resource.
            properties:
              atProvider:
                description: ObjectObservation is the resource as it was last seen.
                properties:
                  managedUID:
                    description: ManagedUID is that of the resource which the Object
                      made or took over.
                    type: string
                  manifest:
                    description: Manifest is absent while the resource does not exist.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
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
    served: true
    storage: true
    subresources:
      status: {}
