# The guide builds this hook in a form. This is the record that the form saves.
triggers:
  tidy-up:
    trigger:
      type: event
      on: onArchive
    run:
      promptFile: tidy-up.md
      tools: [Write]
      maxTurns: 30
    enabled: true
