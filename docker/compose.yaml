# The four tiers with their servers, on one machine. The servers have no TLS, and only the gateway is published.
name: agent-reach

x-servers: &servers
  REACH_KAFKA_BROKERS: kafka:9092
  REACH_REDIS_URL: redis://redis:6379

x-ledger: &ledger
  REACH_DATABASE_URL: postgres://reach:${POSTGRES_PASSWORD:?set it to the output of openssl rand -hex 16}@postgres:5432/reach

x-tier: &tier
  image: agent-reach
  build: { context: .., dockerfile: docker/Dockerfile }
  environment:
    <<: [*servers, *ledger]
  volumes: ['${REACH_PROJECT:?set it to the absolute path of a project}:/project:ro']
  networks: [bus, ledger]
  depends_on: [kafka, redis, postgres]
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  restart: unless-stopped
  # A little over the default drainMs.
  stop_grace_period: 30m30s
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    start_period: 2m

services:
  gateway:
    <<: *tier
    command: [start, gateway]
    environment:
      <<: [*servers, *ledger]
      REACH_ADMIN_KEY: ${REACH_ADMIN_KEY:?set it to the output of openssl rand -hex 32}
    env_file: [{ path: triggers.env, required: false }]
    networks: [bus, ledger, outside]
    ports: ['127.0.0.1:8080:8080']

  router:
    <<: *tier
    command: [start, router]

  executor-host:
    <<: *tier
    command: [start, executor-host]
    environment: *servers
    networks: [bus]
    # Compose stops it first, while the tiers that its runs need are still there.
    depends_on: [router, tool-proxy]

  tool-proxy:
    <<: *tier
    command: [start, tool-proxy]
    # Not in the project's folder, which executors can read.
    env_file: [{ path: tools.env, required: false }]
    networks: [bus, ledger, outside]

  kafka:
    image: docker.io/apache/kafka:4.0.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ['kafka:/var/lib/kafka/data']
    networks: [bus]
    restart: unless-stopped

  redis:
    image: docker.io/library/redis:7
    command: [redis-server, --appendonly, 'yes']
    volumes: ['redis:/data']
    networks: [bus]
    restart: unless-stopped

  postgres:
    image: docker.io/library/postgres:17
    environment:
      POSTGRES_USER: reach
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ['postgres:/var/lib/postgresql/data']
    networks: [ledger]
    restart: unless-stopped

networks:
  bus: { internal: true }
  ledger: { internal: true }
  outside: {}

volumes:
  kafka: {}
  redis: {}
  postgres: {}
