# Weekdays at nine in Berlin, in summer and in winter. Set enabled to true to arm it.
apiVersion: belfry.dev/v1alpha1
kind: Trigger
metadata:
  name: morning-digest
spec:
  enabled: false
  trigger:
    type: schedule
    cron: "0 9 * * mon-fri"
    timeZone: Europe/Berlin
    # If the operator is down at nine, the digest is still worth having until noon.
    catchUpWindow: 3h
  run:
    prompt: Read https://kubernetes.io/releases/ and say in three lines which versions are supported, and until when.
    tools: [WebFetch]
    maxTurns: 10
    timeout: 5m
