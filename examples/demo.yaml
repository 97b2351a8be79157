# What `make demo` applies. The scripted model plays the `script:` lines: it calls Write and Read, which are
# granted, and Bash, which is not. The agent runtime and its tools are the real ones.
apiVersion: belfry.dev/v1alpha1
kind: Trigger
metadata:
  name: demo
spec:
  enabled: true
  trigger:
    type: schedule
    interval: 10s
  run:
    tools: [Read, Write]
    prompt: |
      Leave a note, try to delete it with the shell, then read it.
      script: {"tool": "Write", "input": {"file_path": "/workspace/note.txt", "content": "The bell rang."}}
      script: {"tool": "Bash", "input": {"command": "rm /workspace/note.txt"}}
      script: {"tool": "Read", "input": {"file_path": "/workspace/note.txt"}}
