---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: providerconfigs.fnpipe.dev
spec:
  group: fnpipe.dev
  names:
    categories:
    - fnpipe
    kind: ProviderConfig
    listKind: ProviderConfigList
    plural: providerconfigs
    shortNames:
    - fnpc
    singular: providerconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.credentials.secretRef.name
      name: Secret
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ProviderConfig lets the Objects and collections of its namespace use a kubeconfig
          from a Secret of that namespace. It grants nothing that the Secret does not.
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
            description: ProviderConfigSpec names a kubeconfig.
            properties:
              credentials:
                description: ProviderCredentials says as whom, and so in which cluster,
                  the controller acts.
                properties:
                  secretRef:
                    description: KubeconfigReference names a key of a Secret.
                    properties:
                      key:
                        minLength: 1
                        type: string
                      name:
                        minLength: 1
                        type: string
                      namespace:
                        description: Namespace is required in a ClusterProviderConfig.
                          A ProviderConfig can name only its own.
                        minLength: 1
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  source:
                    description: Source is a kubeconfig in a Secret, or the controller's
                      own identity in this cluster.
                    enum:
                    - Secret
                    - InjectedIdentity
                    type: string
                required:
                - source
                type: object
                x-kubernetes-validations:
                - message: only a ClusterProviderConfig can lend the controller's
                    identity
                  rule: self.source == 'Secret'
                - message: secretRef goes with the source Secret, and only with it
                  rule: has(self.secretRef) == (self.source == 'Secret')
            required:
            - credentials
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
