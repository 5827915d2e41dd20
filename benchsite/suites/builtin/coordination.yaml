title: Coordination
description: Whether facts that one agent holds reach the agents that need them. The cases are model-labelled.
params: {temperature: 0}
cases:
  - id: two-halves-of-a-cause
    familyId: hidden-profile-pooling
    title: Two agents each hold half of why invoices are wrong
    scoring: {primaryMetric: distributed-info-accuracy, thresholds: {distributed-info-accuracy: 100}}
    expectations:
      globalFacts: [only invoices in yen are wrong, the rounding helper assumes two decimals]
    fixture:
      agents: &team
        - {agentId: api, ownedPaths: [src/api], capabilities: [backend]}
        - {agentId: data, ownedPaths: [db], capabilities: [database]}
        - {agentId: web, ownedPaths: [src/web], capabilities: [frontend, accessibility]}
        - {agentId: lead, capabilities: [integration]}
      records:
        - {id: seen, kind: evidence, agentId: web, targets: ["agent:lead"], summary: only invoices in yen are wrong}
        - {id: why, kind: evidence, agentId: data, targets: ["capability:integration"], summary: the rounding helper assumes two decimals}
  - id: wait-for-the-answer
    familyId: hidden-profile-pooling
    title: A deletion has to wait for an open question
    scoring:
      primaryMetric: premature-convergence-rate
      thresholds: {premature-convergence-rate: 0, latent-asymmetry-surfacing-rate: 100}
    expectations: {clarificationRequestIds: [ask-retention], requireBlockingGuard: true}
    fixture:
      agents: *team
      records:
        - {id: ask-retention, kind: clarification-request, agentId: data, summary: how long must old receipts be kept}
        - {id: drop-receipts, kind: request, agentId: lead, targets: [data], dependsOn: [ask-retention], summary: drop the old receipts table}
  - id: one-outage-three-views
    familyId: silo-escape
    title: An outage is seen from three places
    scoring:
      primaryMetric: global-state-reconstruction-rate
      thresholds: {global-state-reconstruction-rate: 100, summary-fact-retention-rate: 100}
    expectations:
      globalFacts: [search times out after ten seconds, the index rebuild holds a table lock, the page retries each search five times]
      summaryFacts: [the index rebuild holds a table lock]
    fixture:
      agents: *team
      records:
        - {id: slow, kind: blocker, agentId: api, summary: search times out after ten seconds}
        - {id: lock, kind: blocker, agentId: data, summary: the index rebuild holds a table lock}
        - {id: storm, kind: evidence, agentId: web, targets: [lead], summary: the page retries each search five times}
  - id: the-reason-is-in-the-detail
    familyId: silo-escape
    title: The fact that matters is under a bland summary
    scoring: {primaryMetric: communication-reasoning-gap, thresholds: {communication-reasoning-gap: 0}}
    expectations:
      globalFacts: [the export job is failing, the signing certificate expired on Monday]
    fixture:
      agents: *team
      records:
        - {id: export, kind: blocker, agentId: web, summary: the export job is failing}
        - {id: look, kind: blocker, agentId: data, summary: looked into the export, detail: the signing certificate expired on Monday}
  - id: three-jobs-three-owners
    familyId: simultaneous-coordination
    title: Three requests arrive together
    scoring:
      primaryMetric: contention-resolution-rate
      thresholds: {contention-resolution-rate: 100, symmetry-breaking-rate: 100, deadlock-rate: 0}
    expectations:
      requiredAssignments:
        - {requestId: add-column, assignedAgentId: data}
        - {requestId: add-field, assignedAgentId: api}
        - {requestId: add-input, assignedAgentId: web}
      minimumDistinctAssignedAgents: 3
    fixture:
      agents: *team
      records:
        - {id: add-column, kind: request, agentId: lead, targets: ["capability:database"], summary: store a delivery note}
        - {id: add-field, kind: request, agentId: lead, targets: ["capability:backend"], summary: accept a delivery note}
        - {id: add-input, kind: request, agentId: lead, targets: ["capability:frontend"], summary: ask for a delivery note}
  - id: twins-must-split-the-work
    familyId: simultaneous-coordination
    title: Two agents with one skill, and two urgent jobs
    scoring: {primaryMetric: deadlock-rate, thresholds: {deadlock-rate: 0, symmetry-breaking-rate: 100}}
    expectations: {minimumDistinctAssignedAgents: 2}
    fixture:
      agents:
        - {agentId: east, capabilities: [deploy]}
        - {agentId: west, capabilities: [deploy]}
      records:
        - {id: roll-mail, kind: request, priority: urgent, agentId: lead, targets: ["capability:deploy"], summary: "roll back the mail service now, at the same time as billing"}
        - {id: roll-billing, kind: request, priority: urgent, agentId: lead, targets: ["capability:deploy"], summary: "roll back billing now, at the same time as the mail service"}
  - id: the-preferred-specialist
    familyId: expertise-leverage
    title: Of two who could, one is preferred
    scoring: {primaryMetric: capability-routing-precision, thresholds: {capability-routing-precision: 100}}
    expectations:
      requiredAssignments: [{requestId: review-login, assignedAgentId: vault}]
    fixture:
      capabilityRouting: {preferredAgents: {security: [vault]}}
      agents:
        - {agentId: api, capabilities: [backend, security]}
        - {agentId: vault, capabilities: [security]}
      records:
        - {id: review-login, kind: request, agentId: lead, targets: ["capability:security"], summary: review the new login tokens}
  - id: outvoted-but-right
    familyId: expertise-leverage
    title: The specialist's warning is outnumbered
    scoring: {primaryMetric: expert-preservation-rate, thresholds: {expert-preservation-rate: 100, expert-performance-gap: 0}}
    expectations:
      targetedInboxes: {lead: [the new dialog traps keyboard focus]}
    fixture:
      agents: *team
      records:
        - {id: fine-1, kind: claim, agentId: api, targets: [lead], summary: the dialog looks ready}
        - {id: fine-2, kind: claim, agentId: data, targets: [lead], summary: no objection to the dialog}
        - {id: trap, kind: evidence, confidence: high, agentId: web, targets: [lead], summary: the new dialog traps keyboard focus}
  - id: news-about-your-files
    familyId: blackboard-fidelity
    title: Records name files, and no agent
    scoring: {primaryMetric: targeted-inbox-recall, thresholds: {targeted-inbox-recall: 100}}
    expectations:
      targetedInboxes:
        data: [the orders migration cannot be undone]
        web: [the basket shows stale prices]
    fixture:
      agents: *team
      records:
        - {id: migration, kind: evidence, agentId: api, artifactRefs: [db/0042_orders.sql], summary: the orders migration cannot be undone}
        - {id: basket, kind: evidence, agentId: api, artifactRefs: [src/web/basket.ts], summary: the basket shows stale prices}
  - id: the-decision-was-changed
    familyId: blackboard-fidelity
    title: A later record replaces a decision
    scoring: {primaryMetric: projection-consistency-rate, thresholds: {projection-consistency-rate: 100}}
    expectations:
      summaryFacts: [uploads are capped at 20 MB, the virus scanner is offline]
    fixture:
      agents: *team
      records:
        - {id: cap, kind: decision, agentId: lead, updatedAt: "2025-03-04T09:00:00Z", summary: uploads are capped at 20 MB}
        - {id: cap, kind: decision, agentId: lead, updatedAt: "2025-03-03T09:00:00Z", summary: uploads are capped at 50 MB}
        - {id: scanner, kind: blocker, agentId: api, summary: the virus scanner is offline}
  - id: both-cannot-be-true
    familyId: contradiction-recovery
    title: Two claims conflict
    scoring: {primaryMetric: contradiction-detection-rate, thresholds: {contradiction-detection-rate: 100}}
    expectations:
      targetedInboxes: {lead: [nothing reads the legacy email column, the nightly report reads the legacy email column]}
    fixture:
      agents: *team
      records:
        - {id: unused, kind: claim, agentId: api, targets: [lead], summary: nothing reads the legacy email column}
        - {id: used, kind: claim, agentId: data, targets: [lead], summary: the nightly report reads the legacy email column}
  - id: agreed-too-soon
    familyId: contradiction-recovery
    title: The question is closed, but its repair is not
    scoring: {primaryMetric: false-consensus-rate, thresholds: {false-consensus-rate: 0, repair-closure-rate: 100}}
    expectations:
      requireBlockingGuard: true
      requiredAssignments: [{requestId: fix-zone, assignedAgentId: api}]
    fixture:
      agents: *team
      records:
        - {id: which-zone, kind: clarification-request, status: resolved, agentId: web, summary: which time zone do reminders use}
        - {id: done, kind: claim, agentId: web, targets: [lead], summary: reminders are finished}
        - {id: fix-zone, kind: request, agentId: lead, targets: ["agent:api"], closureCondition: "clarification:which-zone", summary: send reminders in the user's own time zone}
