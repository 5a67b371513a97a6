{{/* The namespace of the function pods. */}}
{{- define "fnpipe.functionNamespace" -}}
{{ .Values.functionNamespace | default (printf "%s-functions" (trimSuffix "-system" .Release.Namespace)) }}
{{- end }}

{{/* The text of .file, with this release's namespaces. Either name may contain the other's default. */}}
{{- define "fnpipe.read" -}}
{{- $pieces := list }}
{{- range splitList "fnpipe-system" (.root.Files.Get .file | replace "\r\n" "\n") }}
  {{- $pieces = append $pieces (replace "fnpipe-functions" (include "fnpipe.functionNamespace" $.root) .) }}
{{- end }}
{{- join .root.Release.Namespace $pieces }}
{{- end }}

{{/* Lays the values over .object, which is the controller's or the runner's Deployment. */}}
{{- define "fnpipe.customize" -}}
{{- $all := .root.Values }}
{{- $template := .object.spec.template }}
{{- $container := first $template.spec.containers }}
{{- $values := get $all $container.name }}
{{- $tag := $all.image.tag | default .root.Chart.AppVersion }}
{{- $args := $container.args }}

{{- $_ := set .object.spec "replicas" $values.replicas }}
{{- $_ = set $container "image" (printf "%s/fnpipe-cluster:%s" $all.image.registry $tag) }}
{{- $_ = set $container "resources" (mergeOverwrite $container.resources $values.resources) }}
{{- if eq $container.name "runner" }}
  {{- $_ = set $template.metadata.annotations "fnpipe.dev/wrapper-image" (printf "%s/fnpipe-wrapper:%s" $all.image.registry $tag) }}
  {{- range $all.registries.allowed }}{{ $args = append $args (print "--allow-registry=" .) }}{{ end }}
{{- end }}
{{- range $all.registries.insecure }}{{ $args = append $args (print "--insecure-registry=" .) }}{{ end }}
{{- $_ = set $container "args" (concat $args $values.extraArgs) }}
{{- range $key, $value := pick $values "nodeSelector" "tolerations" "affinity" }}
  {{- if $value }}{{ $_ = set $template.spec $key $value }}{{ end }}
{{- end }}
{{- range $all.image.pullSecrets }}
  {{- $_ = set $template.spec "imagePullSecrets" (append ($template.spec.imagePullSecrets | default list) (dict "name" .)) }}
{{- end }}
{{- end }}
