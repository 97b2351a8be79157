# Each night, updates one dependency in a private repository and pushes a branch for review.
# Fill in the URL and both tokens, then set enabled to true.
apiVersion: v1
kind: Secret
metadata:
  name: repository-read
stringData:
  # Only the checkout sees this one.
  token: replace-with-a-token-that-may-read
---
apiVersion: v1
kind: Secret
metadata:
  name: repository-push
stringData:
  # The agent can read this one. Limit it to this repository, and protect the default branch.
  token: replace-with-a-token-that-may-push
---
apiVersion: belfry.dev/v1alpha1
kind: Project
metadata:
  name: shop
spec:
  workspace:
    git:
      url: https://github.com/example/shop.git
      secretName: repository-read
  keeper:
    tools: [Read, Glob, Grep, Edit, Bash]
  pod:
    env:
      - name: PUSH_TOKEN
        valueFrom:
          secretKeyRef: {name: repository-push, key: token}
      # With these, a plain `git push` offers the token to github.com and to no other host.
      - name: GIT_CONFIG_COUNT
        value: "1"
      - name: GIT_CONFIG_KEY_0
        value: credential.https://github.com.helper
      - name: GIT_CONFIG_VALUE_0
        value: '!f() { echo username=x-access-token; echo "password=$PUSH_TOKEN"; }; f'
---
apiVersion: belfry.dev/v1alpha1
kind: Trigger
metadata:
  name: nightly-pull-request
spec:
  project: shop
  enabled: false
  trigger:
    type: schedule
    cron: "17 3 * * *"
  run:
    prompt: |
      Find the most outdated dependency, update it, and run the tests. If they pass, commit to a new branch named
      belfry/<dependency>-<version> and push it. Then open a pull request with curl, GitHub's REST API and $PUSH_TOKEN.
    tools: [Read, Glob, Grep, Edit, Bash]
    maxCostUsd: 3
    timeout: 30m
