apiVersion: fnpipe.dev/v1alpha1
kind: CompositeResourceDefinition
metadata:
  name: scheduledtasks.tasks.example.org
spec:
  group: tasks.example.org
  names:
    kind: ScheduledTask
    plural: scheduledtasks
  scope: Namespaced
  versions:
  - name: v1
    served: true
    referenceable: true
    additionalPrinterColumns:
    - {name: Succeeded, type: integer, jsonPath: .status.succeeded}
    - {name: Failed, type: integer, jsonPath: .status.failed}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          metadata:
            type: object
            properties:
              name: {type: string, maxLength: 52} # a CronJob's limit
          spec:
            type: object
            required: [schedule, image, command]
            properties:
              schedule: {type: string}
              image: {type: string}
              command:
                type: array
                items: {type: string}
          status:
            type: object
            properties:
              succeeded: {type: integer}
              failed: {type: integer}
              jobs:
                description: Running, Succeeded or Failed, by the Job's name.
                type: object
                additionalProperties: {type: string}
