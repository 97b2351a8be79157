{{- /* Kubernetes folds view into edit, and edit into admin. A Project sets the ceiling for Triggers, so it is admin's. */}}
{{- if .Values.rbac.aggregate }}
{{- $write := list "create" "update" "patch" "delete" "deletecollection" }}
{{- range $role, $rule := dict
  "view" (dict "resources" (list "triggers" "projects") "verbs" (list "get" "list" "watch"))
  "edit" (dict "resources" (list "triggers") "verbs" $write)
  "admin" (dict "resources" (list "projects") "verbs" $write)
}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "belfry.globalName" $ }}:{{ $role }}
  labels:
    {{- include "belfry.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  - apiGroups: [belfry.dev]
    resources: {{ toJson $rule.resources }}
    verbs: {{ toJson $rule.verbs }}
{{- end }}
{{- end }}
