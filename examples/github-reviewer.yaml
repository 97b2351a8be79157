# Reviews pull requests of the repository's own people. A burst of pushes to one of them makes one run.
# Create the Secret, give GitHub the same value and the URL /hooks/<namespace>/github, then set enabled to true:
#   kubectl create secret generic github-webhook --from-literal=secret="$(openssl rand -hex 32)"
apiVersion: belfry.dev/v1alpha1
kind: Project
metadata:
  name: reviews
spec:
  webhookSecrets: [github-webhook]
  keeper:
    tools: [WebFetch]
---
apiVersion: belfry.dev/v1alpha1
kind: Trigger
metadata:
  name: github-reviewer
spec:
  project: reviews
  enabled: false
  trigger:
    type: webhook
    path: github
    secretName: github-webhook
    signature: github
    filter: >-
      headers['x-github-event'] == 'pull_request'
      && body.action in ['opened', 'reopened', 'synchronize', 'ready_for_review']
      && !body.pull_request.draft
      && body.pull_request.author_association in ['OWNER', 'MEMBER', 'COLLABORATOR']
    mergeKey: "[body.repository.full_name, body.number]"
    mergeWindow: 30s
  run:
    prompt: |
      Fetch the diff of the pull request from its diff_url. List the faults that should block a merge,
      each with its file and line, or say that there are none.
    tools: [WebFetch]
    maxCostUsd: 1
