mode: command
arms:
  solo:
  - echo
  - '{"totalCostUsd": 0.5, "patchPath": "a.patch"}'
verify:
- test
- '{task_id}'
- '='
- a
held:
  modelId: '1'
  executorId: '1'
  executorCommand: '1'
  toolPermissions: '1'
  temperature: '1'
  reasoningEffort: '1'
  maxWallClockMinutes: '1'
  maxTurns: '1'
  retryLimit: '1'
  verificationHarness: '1'
  datasetVersion: '1'
items:
- a
- b
