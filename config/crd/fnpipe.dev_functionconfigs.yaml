---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: functionconfigs.fnpipe.dev
spec:
  group: fnpipe.dev
  names:
    categories:
    - fnpipe
    kind: FunctionConfig
    listKind: FunctionConfigList
    plural: functionconfigs
    shortNames:
    - fnc
    singular: functionconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.image
      name: Image
      type: string
    - jsonPath: .metadata.generation
      name: Generation
      type: integer
    - jsonPath: .status.runner.appliedGeneration
      name: Runner
      type: integer
    - jsonPath: .status.controller.appliedGeneration
      name: Controller
      type: integer
    - jsonPath: .status.*.error
      name: Error
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: FunctionConfig maps a function's images and tags to executors.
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
            description: FunctionConfigSpec maps a function's images and tags to executors.
            properties:
              binaryExecutor:
                description: BinaryExecutor lets a program stand in for the image.
                properties:
                  args:
                    description: Args are passed to the program.
                    items:
                      type: string
                    type: array
                  path:
                    description: Path is absolute, or relative to this object's file
                      or to the runner's functions folder.
                    minLength: 1
                    type: string
                  readPaths:
                    description: ReadPaths are files and folders that the program
                      may read besides the system's, such as its interpreter's.
                    items:
                      type: string
                    type: array
                  tags:
                    description: Tags are the versions, semver constraints and literal
                      tags that it serves.
                    items:
                      type: string
                    minItems: 1
                    type: array
                required:
                - path
                - tags
                type: object
              goExecutor:
                description: GoExecutor lets a builtin stand in for the image.
                properties:
                  id:
                    description: ID names the builtin. The default is the function's
                      ID, or else the object's name.
                    type: string
                  tags:
                    description: Tags are the versions, semver constraints and literal
                      tags that it serves.
                    items:
                      type: string
                    minItems: 1
                    type: array
                required:
                - tags
                type: object
              image:
                description: Image is the function's name, without a registry or a
                  tag. Its last element is the function's ID.
                minLength: 1
                type: string
              podExecutor:
                description: PodExecutor holds the settings of the pods that run the
                  image.
                properties:
                  digest:
                    description: Digest is the image that the runner takes for a step
                      that names the function with no tag.
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  maxParallelExecutions:
                    description: MaxParallelExecutions is the most pods for one image.
                      Zero is the runner's default.
                    format: int32
                    minimum: 0
                    type: integer
                  minWarm:
                    description: MinWarm is how many pods are kept ready, however
                      long they are idle.
                    format: int32
                    minimum: 0
                    type: integer
                  preferredMaxQueueLength:
                    description: PreferredMaxQueueLength is the load on every pod
                      at which another is started. Zero is the runner's default.
                    format: int32
                    minimum: 0
                    type: integer
                  tags:
                    description: Tags are the versions, semver constraints and literal
                      tags that the settings apply to. The default is all.
                    items:
                      type: string
                    type: array
                  templateOverrides:
                    description: TemplateOverrides replaces parts of a function's
                      pod.
                    properties:
                      container:
                        description: Container has the resources, env and envFrom
                          of a core/v1 Container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      initContainer:
                        description: InitContainer has the resources, env and envFrom
                          of a core/v1 Container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      securityContext:
                        description: SecurityContext is a core/v1 PodSecurityContext.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      serviceAccountName:
                        type: string
                    type: object
                  timeToLive:
                    description: TimeToLive is how long an idle pod is kept, such
                      as "30m".
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|ms|s|m|h))+)$
                    type: string
                type: object
              prefixes:
                description: |-
                  Prefixes are the registries and paths under which the image is this function.
                  An empty string, or an empty list, is the default prefix.
                items:
                  type: string
                type: array
              protocol:
                description: Protocol is "krm", the default, or "composition".
                enum:
                - krm
                - composition
                type: string
            required:
            - image
            type: object
            x-kubernetes-validations:
            - message: podExecutor.minWarm is more than maxParallelExecutions
              rule: '!has(self.podExecutor) || !has(self.podExecutor.minWarm) || !has(self.podExecutor.maxParallelExecutions)
                || self.podExecutor.maxParallelExecutions == 0 || self.podExecutor.minWarm
                <= self.podExecutor.maxParallelExecutions'
            - message: give at least one of goExecutor, binaryExecutor and podExecutor
              rule: has(self.goExecutor) || has(self.binaryExecutor) || has(self.podExecutor)
          status:
            description: FunctionConfigStatus has a part for each component, which
              only that component writes.
            properties:
              controller:
                description: ComponentStatus is what one component made of a FunctionConfig.
                properties:
                  appliedGeneration:
                    description: AppliedGeneration is the generation in use. It is
                      absent while the object is ignored.
                    format: int64
                    type: integer
                  conflictsWith:
                    description: ConflictsWith names the other objects that claim
                      the same release for the same executor.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  error:
                    description: Error says why the object is ignored, or which part
                      of it cannot work.
                    type: string
                  observedGeneration:
                    description: ObservedGeneration is the generation that the other
                      fields describe.
                    format: int64
                    type: integer
                type: object
              runner:
                description: ComponentStatus is what one component made of a FunctionConfig.
                properties:
                  appliedGeneration:
                    description: AppliedGeneration is the generation in use. It is
                      absent while the object is ignored.
                    format: int64
                    type: integer
                  conflictsWith:
                    description: ConflictsWith names the other objects that claim
                      the same release for the same executor.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  error:
                    description: Error says why the object is ignored, or which part
                      of it cannot work.
                    type: string
                  observedGeneration:
                    description: ObservedGeneration is the generation that the other
                      fields describe.
                    format: int64
                    type: integer
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
