apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: webservice
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1
    kind: WebService
  mode: Pipeline
  pipeline:
  - step: environment
    functionRef:
      name: function-environment-configs
    input:
      apiVersion: environmentconfigs.fn.crossplane.io/v1beta1
      kind: Input
      spec:
        environmentConfigs:
        - type: Reference
          ref:
            name: cluster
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
          {{- $environment := index .context "apiextensions.crossplane.io/environment" }}
          {{- $host := printf "%s.%s" $xr.metadata.name $environment.domain }}
          ---
          apiVersion: apps/v1
          kind: Deployment
          metadata:
            name: {{ $name }}
            annotations:
              {{ setResourceNameAnnotation "deployment" }}
          spec:
            replicas: {{ if eq $xr.spec.size "large" }}6{{ else }}2{{ end }}
            selector:
              matchLabels: {app: {{ $name }}}
            template:
              metadata:
                labels: {app: {{ $name }}}
              spec:
                containers:
                - name: web
                  image: {{ $xr.spec.image | quote }}
                  ports:
                  - containerPort: {{ $xr.spec.port }}
          ---
          apiVersion: v1
          kind: Service
          metadata:
            name: {{ $name }}
            annotations:
              {{ setResourceNameAnnotation "service" }}
          spec:
            selector: {app: {{ $name }}}
            ports:
            - port: 80
              targetPort: {{ $xr.spec.port }}
          {{- if $xr.spec.public }}
          ---
          apiVersion: networking.k8s.io/v1
          kind: Ingress
          metadata:
            name: {{ $name }}
            annotations:
              {{ setResourceNameAnnotation "ingress" }}
          spec:
            rules:
            - host: {{ $host }}
              http:
                paths:
                - path: /
                  pathType: Prefix
                  backend:
                    service: {name: {{ $name }}, port: {number: 80}}
          ---
          apiVersion: platform.example.org/v1
          kind: WebService
          status:
            url: https://{{ $host }}
          {{- end }}
  - step: readiness
    functionRef:
      name: function-auto-ready
