{{- define "belfry.name" -}}
{{ ternary .Release.Name (printf "%s-belfry" .Release.Name) (contains "belfry" .Release.Name) | replace "." "-" }}
{{- end }}

{{/* Releases in two namespaces may share a name, and their cluster-wide objects may not. */}}
{{- define "belfry.globalName" -}}
{{ include "belfry.name" . }}:{{ .Release.Namespace }}
{{- end }}

{{- define "belfry.selector" -}}
app.kubernetes.io/name: belfry
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "belfry.labels" -}}
{{ include "belfry.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
