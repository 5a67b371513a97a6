{{- /* Every manifest that kustomization.yaml leads to. Helm needs the release's own namespace before it starts. */}}
{{- if eq (include "fnpipe.functionNamespace" .) .Release.Namespace }}
  {{- fail "functionNamespace must differ from the release's namespace" }}
{{- end }}
{{- range $folder := (.Files.Get "kustomization.yaml" | fromYaml).resources }}
{{- range $name := ($.Files.Get (print $folder "/kustomization.yaml") | fromYaml).resources }}
{{- range splitList "\n---\n" (include "fnpipe.read" (dict "root" $ "file" (print $folder "/" $name))) }}
  {{- $object := fromYaml . }}
  {{- if $object.Error }}{{ fail (printf "%s/%s: %s" $folder $name $object.Error) }}{{ end }}
  {{- $isCRD := eq $object.kind "CustomResourceDefinition" }}
  {{- $isNamespace := eq $object.kind "Namespace" }}
  {{- if or $isCRD $isNamespace }}
    {{- /* Deleting one would delete all that users have stored in it. */}}
    {{- $_ := merge $object.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
  {{- else if eq $object.kind "Deployment" }}
    {{- $_ := include "fnpipe.customize" (dict "root" $ "object" $object) }}
  {{- end }}
  {{- $leftOut := or (and $isCRD (not $.Values.crds.install)) (and $isNamespace (eq $object.metadata.name $.Release.Namespace)) }}
  {{- if not $leftOut }}
---
{{ toYaml $object }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
