# Required: an image built with docker/project.Dockerfile, which holds your project.
image: ''
imagePullSecrets: []

# The project's drainMs. Pods get 30 seconds more than this to stop.
drainMs: 1800000

# Variables that are no secret, for every pod. REACH_KAFKA_BROKERS is required.
env: {}

# The names of Secrets that you create. Their keys are variables.
secrets:
  # The Kafka and Redis logins, such as REACH_REDIS_URL. A tier or pool may name its own, as `servers`.
  servers: reach-servers
  # REACH_DATABASE_URL, with any REACH_DATABASE_CA and REACH_SIGNING_KEY. Never given to a pool.
  ledger: reach-ledger
  # REACH_ADMIN_KEY. For the gateway only.
  admin: reach-admin
  # Each listed key is mounted as a file and passed as KEY_FILE, so a change needs no restart.
  # For the tool-proxy only.
  tools: { name: reach-tools, keys: [] }
  # For the gateway only.
  triggers: { name: reach-triggers, keys: [] }

# What each tier and pool has unless it says otherwise.
defaults:
  # With autoscaling, the fewest.
  replicas: 2
  # Replicas beyond the number of Kafka partitions get no work.
  maxReplicas: 6
  backlogPerReplica: 500
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }
  env: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

tiers:
  # Its work comes by HTTP and does not queue, so it scales on CPU.
  gateway: { cpuPercent: 70 }
  router: {}
  tool-proxy: {}

# One Deployment of executor-hosts each. Without `agents`, a pool hosts them all. With no pool, there is one named `all`.
#   tickets: { agents: [ticketing], backlogPerReplica: 50 }
pools: {}

autoscaling:
  # none, keda or hpa.
  mode: none
  # For KEDA.
  prometheusUrl: ''

migration:
  enabled: true

# Each list holds NetworkPolicy egress rules.
networkPolicy:
  enabled: true
  kafka:
    - to: [{ podSelector: { matchLabels: { app.kubernetes.io/name: kafka } } }]
      ports: [{ port: 9092 }, { port: 9093 }]
  redis:
    - to: [{ podSelector: { matchLabels: { app.kubernetes.io/name: redis } } }]
      ports: [{ port: 6379 }, { port: 26379 }]
  postgres:
    - to: [{ podSelector: { matchLabels: { app.kubernetes.io/name: postgresql } } }]
      ports: [{ port: 5432 }]
  dns:
    - to:
        - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: kube-system } }
          podSelector: { matchLabels: { k8s-app: kube-dns } }
      ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
  # Where traces go.
  collector: []
  # The peers that may read /metrics from the tiers behind the gateway.
  scrapers:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }
