schedules:
  nightly-scan:
    type: cron
    cron: "0 3 * * *"
    prompt: Check the lock file against known advisories.
    resume_session: false
    enabled: true
