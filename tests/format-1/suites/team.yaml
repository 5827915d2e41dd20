cases:
- id: c
  familyId: f
  scoring:
    primaryMetric: summary-fact-retention-rate
    thresholds:
      summary-fact-retention-rate: 100
  expectations:
    summaryFacts:
    - it is late
  fixture:
    agents:
    - agentId: a
    records:
    - id: r
      kind: blocker
      agentId: a
      summary: it is late
