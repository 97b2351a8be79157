{{- /* Templates, since Helm never upgrades what is in crds/. Kept, since deleting a CRD deletes every Trigger. */}}
{{- if .Values.crds.install }}
{{- $keep := dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
{{- range $path, $_ := .Files.Glob "crds-source/*.yaml" }}
---
{{ merge ($.Files.Get $path | fromYaml) $keep | toYaml }}
{{- end }}
{{- end }}
