triggers:
  morning-triage:
    trigger:                       # a comment after a key
      type: schedule
      cron: "0 9 * * *"            # and one after a value
      # interval: "30m"
    run:
      prompt: Sort the issues that came in overnight.
      # promptFile: triage.md
      session: new
      tools: [Read, Grep]
      model: ""
      permissionMode: acceptEdits
      maxTurns: 30
      maxSpawnDepth: 0
    enabled: true
