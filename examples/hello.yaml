# The smallest set-up: this, and a Secret named belfry-model with the key ANTHROPIC_API_KEY.
# It calls the model every minute until you delete it.
apiVersion: belfry.dev/v1alpha1
kind: Trigger
metadata:
  name: hello
spec:
  enabled: true
  trigger:
    type: schedule
    interval: 1m
  run:
    prompt: Write a two-line poem about bells to poem.txt, read it back, and answer with the poem.
    tools: [Read, Write]
    model: haiku
    maxTurns: 5
    timeout: 2m
