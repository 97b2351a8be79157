{{- $pullSecrets := list }}
{{- range .Values.imagePullSecrets }}{{ $pullSecrets = append $pullSecrets .name }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "belfry.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "belfry.labels" . | nindent 4 }}
spec:
  # There is no leader election, and two operators would each admit runs up to a project's limit.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "belfry.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "belfry.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ include "belfry.name" . }}
      # A Service named belfry would add variables that look like settings, such as BELFRY_PORT=tcp://...
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          env:
            - {name: BELFRY_AGENT_IMAGE, value: "{{ .Values.agentImage.repository }}:{{ .Values.agentImage.tag }}"}
            - {name: BELFRY_AGENT_PULL_POLICY, value: {{ .Values.agentImage.pullPolicy }}}
            - {name: BELFRY_AGENT_PULL_SECRETS, value: {{ join "," $pullSecrets | quote }}}
            - {name: BELFRY_WATCH_NAMESPACES, value: {{ join "," .Values.watchNamespaces | quote }}}
            - {name: BELFRY_HOST, value: 0.0.0.0}
            - {name: BELFRY_PORT, value: "8080"}
            - {name: BELFRY_WEBHOOK_PORT, value: "8081"}
            - {name: BELFRY_LOG_LEVEL, value: {{ .Values.logLevel }}}
            - {name: BELFRY_URL, value: "http://{{ include "belfry.name" . }}.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}:8080"}
            - {name: BELFRY_START_TIMEOUT, value: {{ .Values.startTimeout | quote }}}
            - {name: BELFRY_RETENTION, value: {{ .Values.database.retention | quote }}}
            - name: BELFRY_DATABASE_URL
              {{- if .Values.database.urlSecret.name }}
              valueFrom: {secretKeyRef: {{ toJson .Values.database.urlSecret }}}
              {{- else }}
              value: sqlite:////data/belfry.db
              {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if not .Values.database.urlSecret.name }}
            - {name: data, mountPath: /data}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: webhooks, containerPort: 8081}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          # Patient, since a restart in the middle of a burst makes every fire in it late.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          {{- with .Values.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- if not .Values.database.urlSecret.name }}
        - name: data
          persistentVolumeClaim: {claimName: {{ .Values.database.volume.existingClaim | default (include "belfry.name" .) | quote }}}
        {{- end }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
