# Codumentor keeps schedules in a database, so it has no file to load. These are its settings and its two kinds of run.
apiVersion: belfry.dev/v1alpha1
kind: Project
metadata: {name: default}
spec:
  timeZone: UTC               # default_timezone
  limits: {allowCron: true}   # allow_cron
---
apiVersion: belfry.dev/v1alpha1
kind: Trigger
metadata: {name: one-off}
spec:
  enabled: true
  trigger:
    type: schedule
    runAt: 2099-03-01T09:00:00Z   # run_at
  run: {prompt: Check that the release went out., tools: [Read]}
---
apiVersion: belfry.dev/v1alpha1
kind: Trigger
metadata: {name: recurring}
spec:
  enabled: true
  trigger: {type: schedule, cron: "0 8 * * 1"}
  run: {prompt: Sum up last week., tools: [Read], timeout: 600s}   # timeout_seconds
