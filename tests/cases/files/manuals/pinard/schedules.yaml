schedules:
  nightly-sync:
    project: mnemosyne
    cron: "0 2 * * *"
    prompt: "Bring the mirror up to date and propose what changed"
    once: false
