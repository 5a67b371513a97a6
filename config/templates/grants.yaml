{{- with .Values.grants }}
{{- if or .composites .managed .observed }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $.Release.Namespace }}-grants
  labels:
    fnpipe.dev/aggregate-to: {{ $.Release.Namespace }}-controller
rules:
{{- range .composites }}
{{- $subresources := list }}
{{- range .resources }}{{ $subresources = concat $subresources (list (print . "/status") (print . "/finalizers")) }}{{ end }}
- {apiGroups: {{ toJson .apiGroups }}, resources: {{ toJson .resources }}, verbs: [list, watch, patch]}
- {apiGroups: {{ toJson .apiGroups }}, resources: {{ toJson $subresources }}, verbs: [update]}
{{- end }}
{{- range .managed }}
- {apiGroups: {{ toJson .apiGroups }}, resources: {{ toJson .resources }}, verbs: [get, list, watch, create, patch, delete]}
{{- end }}
{{- range .observed }}
- {apiGroups: {{ toJson .apiGroups }}, resources: {{ toJson .resources }}, verbs: [list, watch]}
{{- end }}
{{- end }}
{{- end }}
