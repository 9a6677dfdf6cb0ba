routes:
  # As a team: whoever wins the task.
  - routeId: documents
    matchWhen: { eventType: OFFERED, payload: { role: documents } }
    targets: [{ capability: documents, resources: ['${payload.file}'] }]
  - routeId: logs
    matchWhen: { eventType: OFFERED, payload: { role: logs } }
    targets: [{ capability: logs, resources: ['${payload.file}'] }]
  - routeId: aggregation
    matchWhen: { eventType: OFFERED, payload: { role: aggregation } }
    targets: [{ capability: aggregation, resources: ['${payload.file}'] }]
  - routeId: reports
    matchWhen: { eventType: OFFERED, payload: { role: reports } }
    targets: [{ capability: reports, resources: ['${payload.file}'] }]
  - routeId: resources
    matchWhen: { eventType: OFFERED, payload: { role: resources } }
    targets: [{ capability: resources, resources: ['${payload.file}'] }]

  # For comparison: the agent that the sender names.
  - routeId: documents-1
    matchWhen: { eventType: ASSIGNED, payload: { agent: documents-1 } }
    targets: [{ agent: documents-1 }]
  - routeId: documents-2
    matchWhen: { eventType: ASSIGNED, payload: { agent: documents-2 } }
    targets: [{ agent: documents-2 }]
  - routeId: documents-3
    matchWhen: { eventType: ASSIGNED, payload: { agent: documents-3 } }
    targets: [{ agent: documents-3 }]
  - routeId: logs-1
    matchWhen: { eventType: ASSIGNED, payload: { agent: logs-1 } }
    targets: [{ agent: logs-1 }]
  - routeId: logs-2
    matchWhen: { eventType: ASSIGNED, payload: { agent: logs-2 } }
    targets: [{ agent: logs-2 }]
  - routeId: logs-3
    matchWhen: { eventType: ASSIGNED, payload: { agent: logs-3 } }
    targets: [{ agent: logs-3 }]
  - routeId: aggregation-1
    matchWhen: { eventType: ASSIGNED, payload: { agent: aggregation-1 } }
    targets: [{ agent: aggregation-1 }]
  - routeId: aggregation-2
    matchWhen: { eventType: ASSIGNED, payload: { agent: aggregation-2 } }
    targets: [{ agent: aggregation-2 }]
  - routeId: reports-1
    matchWhen: { eventType: ASSIGNED, payload: { agent: reports-1 } }
    targets: [{ agent: reports-1 }]
  - routeId: reports-2
    matchWhen: { eventType: ASSIGNED, payload: { agent: reports-2 } }
    targets: [{ agent: reports-2 }]
  - routeId: resources-1
    matchWhen: { eventType: ASSIGNED, payload: { agent: resources-1 } }
    targets: [{ agent: resources-1 }]
  - routeId: resources-2
    matchWhen: { eventType: ASSIGNED, payload: { agent: resources-2 } }
    targets: [{ agent: resources-2 }]
