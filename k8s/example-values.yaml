image: registry.example.com/team/helpdesk:1.0.0
env:
  REACH_KAFKA_BROKERS: kafka:9093
  REACH_KAFKA_TLS: 'true'
  REACH_KAFKA_SASL: scram-sha-512
secrets:
  tools: { keys: [TICKETS_TOKEN] }
pools:
  tickets: { agents: [ticketing], servers: reach-executor-servers, backlogPerReplica: 50 }
  batch: { agents: [analytics, reports.daily], servers: reach-executor-servers, replicas: 1 }
autoscaling:
  mode: hpa
