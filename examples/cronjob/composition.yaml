apiVersion: fnpipe.dev/v1alpha1
kind: Composition
metadata:
  name: scheduledtasks.tasks.example.org
spec:
  compositeTypeRef:
    apiVersion: tasks.example.org/v1
    kind: ScheduledTask
  pipeline:
  - step: resources
    functionRef:
      name: function-go-templating
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      kind: GoTemplate
      source: Inline
      inline:
        template: |
          {{- $xr := .observed.composite.resource }}
          {{- $name := $xr.metadata.name | quote }}
          ---
          apiVersion: fnpipe.dev/v1alpha1
          kind: Object
          metadata:
            name: {{ $name }}
            annotations:
              {{ setResourceNameAnnotation "cronjob" }}
          spec:
            forProvider:
              manifest:
                apiVersion: batch/v1
                kind: CronJob
                spec:
                  schedule: {{ toJson $xr.spec.schedule }}
                  concurrencyPolicy: Forbid
                  jobTemplate:
                    spec:
                      backoffLimit: 0
                      template:
                        spec:
                          restartPolicy: Never
                          containers:
                          - name: task
                            image: {{ toJson $xr.spec.image }}
                            command: {{ toJson $xr.spec.command }}
          ---
          # This keeps one Object for each Job that the CronJob owns.
          apiVersion: fnpipe.dev/v1alpha1
          kind: ObservedObjectCollection
          metadata:
            name: {{ $name }}
            annotations:
              {{ setResourceNameAnnotation "jobs" }}
          spec:
            observeObjects:
              apiVersion: batch/v1
              kind: Job
              ownedBy: {apiVersion: batch/v1, kind: CronJob, name: {{ $name }}}
  - step: outcomes
    functionRef:
      name: function-go-templating
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      kind: GoTemplate
      source: Inline
      inline:
        template: |
          {{- $xr := .observed.composite.resource }}
          ---
          # Ask for the collection's members. Any change to them runs the pipeline again.
          apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
          kind: ExtraResources
          requirements:
            members:
              apiVersion: fnpipe.dev/v1alpha1
              kind: Object
              matchLabels:
                fnpipe.dev/owned-by-collection: {{ quote $xr.metadata.name }}
          {{- $jobs := dict }}
          {{- range getExtraResources . "members" }}
            {{- with dig "resource" "status" "atProvider" "manifest" nil . }}
              {{- $outcome := "Running" }}
              {{- range dig "status" "conditions" list . }}
                {{- if and (eq .status "True") (eq .type "Complete") }}{{ $outcome = "Succeeded" }}{{ end }}
                {{- if and (eq .status "True") (eq .type "Failed") }}{{ $outcome = "Failed" }}{{ end }}
              {{- end }}
              {{- $_ := set $jobs .metadata.name $outcome }}
            {{- end }}
          {{- end }}
          ---
          apiVersion: {{ $xr.apiVersion }}
          kind: {{ $xr.kind }}
          status:
            jobs: {{ toJson $jobs }}
            succeeded: {{ len (without (values $jobs) "Running" "Failed") }}
            failed: {{ len (without (values $jobs) "Running" "Succeeded") }}
  - step: ready
    functionRef:
      name: function-auto-ready
