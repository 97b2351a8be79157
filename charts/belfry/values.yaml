# No images are published. Build the Dockerfile's two targets, and name your own registry here.
image:
  repository: localhost/belfry-operator
  tag: dev
  pullPolicy: IfNotPresent

# The image of every run's pod.
agentImage:
  repository: localhost/belfry-agent
  tag: dev
  pullPolicy: IfNotPresent

# Such as [{name: registry}]. Runs use them too, so they must also exist in each namespace that has Triggers.
imagePullSecrets: []

# Empty: all namespaces, with a ClusterRole. Otherwise a Role in each of these, which must exist.
watchNamespaces: []

database:
  # A Secret that holds a PostgreSQL URL. Without one, history is kept in SQLite on a volume.
  urlSecret: {name: "", key: url}
  volume: {size: 5Gi, storageClass: "", existingClaim: ""}
  retention: 90d

webhooks:
  # Exposes /hooks on the webhook port, and nothing else. Enabling it needs a host.
  ingress: {enabled: false, host: "", className: "", tlsSecretName: "", annotations: {}}

# How long the pod of a run may take to start. A known cause, such as a missing image, ends it after a tenth of this.
startTimeout: 5m

clusterDomain: cluster.local

# debug, info, warning or error.
logLevel: info

crds:
  # They upgrade with the chart and outlive it. Set false if something else, such as a second release, owns them.
  install: true

rbac:
  # Adds Triggers and Projects to the built-in roles view, edit and admin.
  aggregate: true

# These four are for the operator's pod, not for runs. It has no CPU limit, since throttling makes fires late.
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 1Gi}
nodeSelector: {}
tolerations: []
affinity: {}
