# Looks into critical alerts as they begin to fire.
# Create the Secret, give Alertmanager the same value as below, then set enabled to true:
#   kubectl create secret generic alertmanager-webhook --from-literal=secret="$(openssl rand -hex 32)"
#
#   receivers:
#     - name: belfry
#       webhook_configs:
#         - url: http://belfry.<release namespace>.svc:8081/hooks/<namespace>/alerts
#           http_config:
#             authorization: {credentials_file: /etc/alertmanager/secrets/alertmanager-webhook/secret}
apiVersion: belfry.dev/v1alpha1
kind: Project
metadata:
  name: on-call
spec:
  webhookSecrets: [alertmanager-webhook]
  keeper:
    tools: [WebFetch]
---
apiVersion: belfry.dev/v1alpha1
kind: Trigger
metadata:
  name: alert-investigator
spec:
  project: on-call
  enabled: false
  trigger:
    type: webhook
    path: alerts
    secretName: alertmanager-webhook
    signature: bearer
    filter: >-
      body.alerts.exists(alert,
      alert.status == 'firing' && has(alert.labels.severity) && alert.labels.severity == 'critical')
    mergeKey: body.groupKey
    catchUpWindow: 1h  # An alert that has waited for longer is not worth a run.
  run:
    prompt: |
      Read the runbook of each firing alert, if it has one. Say what is most likely wrong, and what to check first.
    tools: [WebFetch]
    maxCostUsd: 1
    timeout: 10m
