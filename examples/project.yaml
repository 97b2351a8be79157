# Optional. Triggers that name no project belong to the one called default, and can list no tool beyond keeper.tools.
apiVersion: belfry.dev/v1alpha1
kind: Project
metadata:
  name: default
spec:
  credentials:
    secretName: belfry-model
  keeper:
    model: sonnet
    tools: [Read, Grep, Glob, Write, WebFetch]
  limits:
    maxConcurrentRuns: 3
