{{- if not (or .Values.database.urlSecret.name .Values.database.volume.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "belfry.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "belfry.labels" . | nindent 4 }}
  # History and sessions outlive the release.
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.database.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources: {requests: {storage: {{ .Values.database.volume.size | quote }}}}
{{- end }}
