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
            description: DefinitionSpec is Crossplane's, without claims and revisions.
            properties:
              connectionSecretKeys:
                description: ConnectionSecretKeys, unless it is empty, has the only
                  keys that a connection Secret gets.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              conversion:
                description: CustomResourceConversion describes how to convert different
                  versions of a CR.
                properties:
                  strategy:
                    description: |-
                      strategy specifies how custom resources are converted between versions. Allowed values are:
                      - `"None"`: The converter only change the apiVersion and would not touch any other field in the custom resource.
                      - `"Webhook"`: API Server will call to an external webhook to do the conversion. Additional information
                        is needed for this option. This requires spec.preserveUnknownFields to be false, and spec.conversion.webhook to be set.
                    type: string
                  webhook:
                    description: webhook describes how to call the conversion webhook.
                      Required when `strategy` is set to `"Webhook"`.
                    properties:
                      clientConfig:
                        description: clientConfig is the instructions for how to call
                          the webhook if strategy is `Webhook`.
                        properties:
                          caBundle:
                            description: |-
                              caBundle is a PEM encoded CA bundle which will be used to validate the webhook's server certificate.
                              If unspecified, system trust roots on the apiserver are used.
                            format: byte
                            type: string
                          service:
                            description: |-
                              service is a reference to the service for this webhook. Either
                              service or url must be specified.

                              If the webhook is running within the cluster, then you should use `service`.
                            properties:
                              name:
                                description: |-
                                  name is the name of the service.
                                  Required
                                type: string
                              namespace:
                                description: |-
                                  namespace is the namespace of the service.
                                  Required
                                type: string
                              path:
                                description: path is an optional URL path at which
                                  the webhook will be contacted.
                                type: string
                              port:
                                description: |-
                                  port is an optional service port at which the webhook will be contacted.
                                  `port` should be a valid port number (1-65535, inclusive).
                                  Defaults to 443 for backward compatibility.
                                format: int32
                                type: integer
                            required:
                            - name
                            - namespace
                            type: object
                          url:
                            description: |-
                              url gives the location of the webhook, in standard URL form
                              (`scheme://host:port/path`). Exactly one of `url` or `service`
                              must be specified.

                              The `host` should not refer to a service running in the cluster; use
                              the `service` field instead. The host might be resolved via external
                              DNS in some apiservers (e.g., `kube-apiserver` cannot resolve
                              in-cluster DNS as that would be a layering violation). `host` may
                              also be an IP address.

                              Please note that using `localhost` or `127.0.0.1` as a `host` is
                              risky unless you take great care to run this webhook on all hosts
                              which run an apiserver which might need to make calls to this
                              webhook. Such installs are likely to be non-portable, i.e., not easy
                              to turn up in a new cluster.

                              The scheme must be "https"; the URL must begin with "https://".

                              A path is optional, and if present may be any string permissible in
                              a URL. You may use the path to pass an arbitrary string to the
                              webhook, for example, a cluster identifier.

                              Attempting to use a user or basic auth e.g. "user:password@" is not
                              allowed. Fragments ("#...") and query parameters ("?...") are not
                              allowed, either.
                            type: string
                        type: object
                      conversionReviewVersions:
                        description: |-
                          conversionReviewVersions is an ordered list of preferred `ConversionReview`
                          versions the Webhook expects. The API server will use the first version in
                          the list which it supports. If none of the versions specified in this list
                          are supported by API server, conversion will fail for the custom resource.
                          If a persisted Webhook configuration specifies allowed versions and does not
                          include any versions known to the API Server, calls to the webhook will fail.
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
              defaultCompositionUpdatePolicy:
                description: DefaultCompositionUpdatePolicy can only be Automatic,
                  since Compositions have no revisions.
                enum:
                - Automatic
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
                description: CustomResourceDefinitionNames indicates the names to
                  serve this CustomResourceDefinition
                properties:
                  categories:
                    description: |-
                      categories is a list of grouped resources this custom resource belongs to (e.g. 'all').
                      This is published in API discovery documents, and used by clients to support invocations like
                      `kubectl get all`.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  kind:
                    description: |-
                      kind is the serialized kind of the resource. It is normally CamelCase and singular.
                      Custom resource instances will use this value as the `kind` attribute in API calls.
                    type: string
                  listKind:
                    description: listKind is the serialized kind of the list for this
                      resource. Defaults to "`kind`List".
                    type: string
                  plural:
                    description: |-
                      plural is the plural name of the resource to serve.
                      The custom resources are served under `/apis/<group>/<version>/.../<plural>`.
                      Must match the name of the CustomResourceDefinition (in the form `<names.plural>.<group>`).
                      Must be all lowercase.
                    type: string
                  shortNames:
                    description: |-
                      shortNames are short names for the resource, exposed in API discovery documents,
                      and used by clients to support invocations like `kubectl get <shortname>`.
                      It must be all lowercase.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  singular:
                    description: singular is the singular name of the resource. It
                      must be all lowercase. Defaults to lowercased `kind`.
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
                        description: CustomResourceColumnDefinition specifies a column
                          for server side printing.
                        properties:
                          description:
                            description: description is a human readable description
                              of this column.
                            type: string
                          format:
                            description: |-
                              format is an optional OpenAPI type definition for this column. The 'name' format is applied
                              to the primary identifier column to assist in clients identifying column is the resource name.
                              See https://github.com/OAI/OpenAPI-Specification/blob/master/versions/2.0.md#data-types for details.
                            type: string
                          jsonPath:
                            description: |-
                              jsonPath is a simple JSON path (i.e. with array notation) which is evaluated against
                              each custom resource to produce the value for this column.
                            type: string
                          name:
                            description: name is a human readable name for the column.
                            type: string
                          priority:
                            description: |-
                              priority is an integer defining the relative importance of this column compared to others. Lower
                              numbers are considered higher priority. Columns that may be omitted in limited space scenarios
                              should be given a priority greater than 0.
                            format: int32
                            type: integer
                          type:
                            description: |-
                              type is an OpenAPI type definition for this column.
                              See https://github.com/OAI/OpenAPI-Specification/blob/master/versions/2.0.md#data-types for details.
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
                          description: CustomResourceSubresourceScale defines how
                            to serve the scale subresource for CustomResources.
                          properties:
                            labelSelectorPath:
                              description: |-
                                labelSelectorPath defines the JSON path inside of a custom resource that corresponds to Scale `status.selector`.
                                Only JSON paths without the array notation are allowed.
                                Must be a JSON Path under `.status` or `.spec`.
                                Must be set to work with HorizontalPodAutoscaler.
                                The field pointed by this JSON path must be a string field (not a complex selector struct)
                                which contains a serialized label selector in string form.
                                More info: https://kubernetes.io/docs/tasks/access-kubernetes-api/custom-resources/custom-resource-definitions#scale-subresource
                                If there is no value under the given path in the custom resource, the `status.selector` value in the `/scale`
                                subresource will default to the empty string.
                              type: string
                            specReplicasPath:
                              description: |-
                                specReplicasPath defines the JSON path inside of a custom resource that corresponds to Scale `spec.replicas`.
                                Only JSON paths without the array notation are allowed.
                                Must be a JSON Path under `.spec`.
                                If there is no value under the given path in the custom resource, the `/scale` subresource will return an error on GET.
                              type: string
                            statusReplicasPath:
                              description: |-
                                statusReplicasPath defines the JSON path inside of a custom resource that corresponds to Scale `status.replicas`.
                                Only JSON paths without the array notation are allowed.
                                Must be a JSON Path under `.status`.
                                If there is no value under the given path in the custom resource, the `status.replicas` value in the `/scale` subresource
                                will default to 0.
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
