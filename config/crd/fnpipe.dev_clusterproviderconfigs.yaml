---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusterproviderconfigs.fnpipe.dev
spec:
  group: fnpipe.dev
  names:
    categories:
    - fnpipe
    kind: ClusterProviderConfig
    listKind: ClusterProviderConfigList
    plural: clusterproviderconfigs
    shortNames:
    - fncpc
    singular: clusterproviderconfig
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.credentials.source
      name: Source
      type: string
    - jsonPath: .spec.allowedNamespaces
      name: Allowed
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ClusterProviderConfig is an administrator's grant to the namespaces
          that it names.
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
            description: ClusterProviderConfigSpec says who may use which credentials,
              and where.
            properties:
              allowedNamespaces:
                description: |-
                  AllowedNamespaces are those whose Objects and collections may use this config.
                  "*" stands for all. Without any, nobody may.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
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
                - message: secretRef needs a namespace
                  rule: '!has(self.secretRef) || has(self.secretRef.__namespace__)'
                - message: secretRef goes with the source Secret, and only with it
                  rule: has(self.secretRef) == (self.source == 'Secret')
              targetNamespaces:
                description: |-
                  TargetNamespaces, if set, are the only ones that the config reaches, and it
                  then reaches nothing cluster-scoped.
                items:
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                minItems: 1
                type: array
                x-kubernetes-list-type: set
            required:
            - credentials
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
