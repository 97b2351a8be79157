{{- with .Values.webhooks.ingress }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "belfry.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "belfry.labels" $ | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecretName }}
  tls:
    - {hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecretName }}}
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /hooks
            pathType: Prefix
            backend:
              service: {name: {{ include "belfry.name" $ }}, port: {name: webhooks}}
{{- end }}
{{- end }}
