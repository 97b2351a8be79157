# The CLI reaches the API through the API server's proxy. That opens nothing: the API authenticates each call itself.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "belfry.name" . }}:proxy
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "belfry.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["{{ include "belfry.name" . }}:http"]
    verbs: [get, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "belfry.name" . }}:proxy
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "belfry.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "{{ include "belfry.name" . }}:proxy"}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
---
# To know a user by a client certificate, the operator reads the cluster's client CA. That is one public ConfigMap.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "belfry.globalName" . }}:client-ca
  namespace: kube-system
  labels: {{- include "belfry.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects:
  - kind: ServiceAccount
    name: {{ include "belfry.name" . }}
    namespace: {{ .Release.Namespace | quote }}
