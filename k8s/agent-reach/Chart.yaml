apiVersion: v2
name: agent-reach
description: The four tiers of Agent-Reach, on your own Kafka, Redis and PostgreSQL.
version: 0.1.0
appVersion: 0.1.0
# For the sleep action in preStop.
kubeVersion: '>=1.30.0-0'
