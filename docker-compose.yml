# All of Chartline on one machine. It needs POSTGRES_PASSWORD and CHARTLINE_TOKEN in .env: see docs/deployment.md.
name: chartline

x-service: &service
  restart: unless-stopped
  logging: {driver: local}
  security_opt: ["no-new-privileges:true"]

x-confined: &confined
  <<: *service
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]

x-chartline: &chartline
  <<: *confined
  image: chartline:0.1.0
  # `migrate` builds it, once for all.
  pull_policy: never

x-once: &once
  <<: *chartline
  restart: "no"

x-stream: &stream
  CHARTLINE_BROKERS: kafka:19092
  CHARTLINE_TRITON: ${TRITON_SERVICE:-triton}:8001
  CHARTLINE_METRICS_HOST: 0.0.0.0
  CHARTLINE_METRICS_PORT: "9400"
  CHARTLINE_DATE_ORDER: ${CHARTLINE_DATE_ORDER:-auto}
  CHARTLINE_SOURCE_DATE_ORDERS: ${CHARTLINE_SOURCE_DATE_ORDERS:-}

x-database: &database
  CHARTLINE_DB: postgresql://chartline@postgres:5432/chartline
  PGPASSWORD: ${POSTGRES_PASSWORD}

x-prepared: &prepared
  migrate: {condition: service_completed_successfully}
  topics: {condition: service_completed_successfully}

x-checked: &checked
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 120s

x-worker: &worker
  <<: *chartline
  environment: *stream
  depends_on: *prepared
  # Long enough to finish and commit the batch in hand.
  stop_grace_period: 120s
  healthcheck:
    <<: *checked
    test:
      - CMD
      - python
      - -c
      - &get >-
        import http.client, sys; server = http.client.HTTPConnection(sys.argv[1]); server.request("GET", sys.argv[2]);
        sys.exit(server.getresponse().status != 200)
      - 127.0.0.1:9400
      - /readyz

services:
  kafka:
    <<: *service
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # With no second copy, only a write to disk keeps an acknowledged note through a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_RETENTION_MINUTES: "525600"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "1"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
    ports: ["127.0.0.1:9092:9092"]
    volumes: [kafka:/var/lib/kafka/data]
    stop_grace_period: 60s
    healthcheck:
      <<: *checked
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      timeout: 30s

  postgres:
    <<: *service
    image: postgres:17.6
    environment:
      POSTGRES_USER: chartline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    ports: ["127.0.0.1:5432:5432"]
    volumes: [postgres:/var/lib/postgresql/data]
    shm_size: 256mb
    healthcheck:
      <<: *checked
      # While it first initialises, it answers on its Unix socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=chartline]

  migrate:
    <<: *once
    build: {context: ., dockerfile: deploy/Dockerfile, target: chartline}
    pull_policy: build
    command: [db, upgrade]
    environment: *database
    depends_on:
      postgres: {condition: service_healthy}

  topics:
    <<: *once
    command: [topics, create]
    environment: *stream
    depends_on:
      kafka: {condition: service_healthy}

  # Earlier bundles stay in the volume, so old and new workers are both served during an upgrade.
  models:
    <<: *once
    command: [triton, export, /models, --backend=python, "--instances=${TRITON_INSTANCES:-2}"]
    volumes: [models:/models]

  triton:
    <<: *confined
    image: chartline-triton:0.1.0
    build: {context: ., dockerfile: deploy/Dockerfile, target: triton}
    pull_policy: build
    command: &triton-options
      - --model-repository=/models
      - --backend-directory=/opt/tritonserver/backends
      - --http-address=0.0.0.0
      - --http-port=8000
      - --grpc-address=0.0.0.0
      - --grpc-port=8001
      - --metrics-address=0.0.0.0
      - --metrics-port=8002
    volumes: ["models:/models:ro"]
    shm_size: 1gb
    stop_grace_period: 40s
    depends_on:
      models: {condition: service_completed_successfully, restart: true}
    healthcheck:
      <<: *checked
      test: [CMD, python, -c, *get, "127.0.0.1:8000", /v2/health/ready]

  segmentation: {<<: *worker, command: [worker, segmentation]}
  ner: {<<: *worker, command: [worker, ner]}
  dct: {<<: *worker, command: [worker, dct]}
  containment: {<<: *worker, command: [worker, containment]}
  coreference: {<<: *worker, command: [worker, coreference]}
  frames: {<<: *worker, command: [worker, frames]}
  timeline:
    <<: *worker
    command: [worker, timeline]
    environment: {<<: [*stream, *database]}

  listener:
    <<: *chartline
    command: [listen, --host=0.0.0.0, --port=2575]
    environment: {<<: [*stream, *database]}
    ports: ["127.0.0.1:2575:2575"]
    depends_on: *prepared
    stop_grace_period: 60s
    healthcheck:
      <<: *checked
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 2575)).close()"]

  viewer:
    <<: *chartline
    command: [serve, --host=0.0.0.0, --port=8080]
    environment:
      <<: [*stream, *database]
      CHARTLINE_TOKEN: ${CHARTLINE_TOKEN}
    ports: ["127.0.0.1:8000:8080"]
    depends_on: *prepared
    stop_grace_period: 30s
    healthcheck:
      <<: *checked
      test: [CMD, python, -c, *get, "127.0.0.1:8080", /readyz]

  # With COMPOSE_PROFILES=gpu and TRITON_SERVICE=triton-gpu in .env.
  models-gpu:
    <<: *once
    profiles: [gpu]
    command: [triton, export, /models, --backend=onnxruntime, --device=gpu]
    volumes: [models-gpu:/models]

  triton-gpu:
    <<: *confined
    profiles: [gpu]
    image: nvcr.io/nvidia/tritonserver:25.10-py3
    user: "10001:10001"
    entrypoint: [tritonserver]
    command: *triton-options
    volumes: ["models-gpu:/models:ro"]
    stop_grace_period: 40s
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
    depends_on:
      models-gpu: {condition: service_completed_successfully, restart: true}
    healthcheck:
      <<: *checked
      test: [CMD, python3, -c, *get, "127.0.0.1:8000", /v2/health/ready]

  prometheus:
    <<: *confined
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/chartline/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=0.0.0.0:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/monitoring:/etc/chartline:ro", prometheus:/prometheus]
    healthcheck:
      <<: *checked
      test: [CMD, wget, -qO-, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    profiles: [monitoring]
    image: grafana/grafana:12.2.0
    environment:
      # The metrics hold nothing of any patient, so anyone on this machine may look, and nobody may change anything.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/chartline/dashboard.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/monitoring/dashboard.json:/etc/chartline/dashboard.json:ro
      - ./deploy/monitoring/datasource.yml:/etc/grafana/provisioning/datasources/chartline.yml:ro
    healthcheck:
      <<: *checked
      test: [CMD, wget, -qO-, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  postgres:
  models:
  models-gpu:
  prometheus:
