# `docker compose up` is all that a first start needs. docs/guides/server.md has the rest.
# Every call needs a token: `docker compose exec gateway wikifact token show` prints the owner's,
# and `docker compose exec gateway wikifact console` prints a link that signs in.

x-container: &container
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "3" }

# A name without a value is passed on only if it is set.
x-settings: &settings
  WIKIFACT_CALLS_PER_MINUTE:
  WIKIFACT_CLEANUP:
  WIKIFACT_CLEANUP_FACTS_PER_HOUR:
  WIKIFACT_DEFAULT_BRANCHES:
  WIKIFACT_EMBEDDING_MODEL:
  WIKIFACT_HANG_SECONDS:
  WIKIFACT_LOCK_SECONDS:
  WIKIFACT_LOG_LEVEL:
  WIKIFACT_QUEUE_LIMIT:
  WIKIFACT_RERANK_MODEL:

x-downloads: &downloads
  HF_ENDPOINT:
  HF_HUB_DISABLE_XET:
  HF_HUB_DOWNLOAD_TIMEOUT:
  HF_HUB_ETAG_TIMEOUT:
  HF_HUB_OFFLINE:

x-github: &github
  WIKIFACT_GITHUB_API_URL:
  WIKIFACT_GITHUB_POLL_SECONDS:
  WIKIFACT_GITHUB_TOKEN:

x-wikifact: &wikifact
  <<: *container
  image: ${WIKIFACT_IMAGE:-wikifact:local}
  # The `passwords` service builds it.
  pull_policy: never
  volumes:
    - passwords:/passwords:ro
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-healthcheck: &healthcheck
  interval: 10s
  timeout: 20s
  retries: 3
  start_period: 2m

services:
  passwords:
    <<: *wikifact
    build:
      context: .
      dockerfile: infra/Dockerfile
      args:
        PYTHON_IMAGE: ${WIKIFACT_PYTHON_IMAGE:-python:3.11-slim-bookworm}
    command: [python, -m, wikifact_infra.passwords]
    restart: "no"
    volumes:
      - passwords:/passwords
    depends_on: {}

  postgres:
    <<: *container
    image: ${WIKIFACT_POSTGRES_IMAGE:-pgvector/pgvector:pg18}
    user: postgres
    command: [postgres, -c, shared_buffers=256MB]
    environment:
      POSTGRES_USER: wikifact
      POSTGRES_PASSWORD_FILE: /passwords/postgres
      # Built in, so that no newer image reorders an index.
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C --locale-provider=builtin --builtin-locale=C.UTF-8
    volumes:
      # From PostgreSQL 18 on, the image keeps its data in 18/docker under this folder.
      - data:/var/lib/postgresql
      - passwords:/passwords:ro
    shm_size: 256m
    stop_grace_period: 1m
    depends_on:
      passwords: { condition: service_completed_successfully }
    healthcheck:
      <<: *healthcheck
      # Over TCP, because the server that sets the database up answers on the socket.
      # Docker restarts only what ends, so a server that twice takes a call and stays silent is
      # killed. One that is starting or recovering refuses at once, and is left alone.
      test: |
        for try in 1 2; do
          timeout 20 pg_isready --host 127.0.0.1 --username wikifact --timeout 0
          case $$? in 0) exit 0 ;; 124) ;; *) exit 1 ;; esac
        done
        kill -s KILL "$$(head -n 1 "$$PGDATA/postmaster.pid")"
        exit 1
      interval: 3s
      timeout: 50s

  redis:
    <<: *container
    image: ${WIKIFACT_REDIS_IMAGE:-redis:8}
    user: redis
    # Redis holds only what is in flight, so it keeps nothing.
    command:
      [redis-server, /passwords/redis.conf, --save, "", --appendonly, "no", --pidfile, /tmp/redis.pid]
    tmpfs: [/data]
    volumes:
      - passwords:/passwords:ro
    depends_on:
      passwords: { condition: service_completed_successfully }
    healthcheck:
      <<: *healthcheck
      # Kills a hung server, as PostgreSQL's check does.
      test: |
        for try in 1 2; do
          answer=$$(REDISCLI_AUTH=$$(cat /passwords/redis) timeout 20 redis-cli ping)
          case $$?:$$answer in 0:PONG) exit 0 ;; 124:*) ;; *) exit 1 ;; esac
        done
        kill -s KILL "$$(cat /tmp/redis.pid)"
        exit 1
      interval: 3s
      timeout: 50s

  demo:
    <<: *wikifact
    command: [python, -m, wikifact_cli.demo.first_start]
    restart: "no"
    environment:
      WIKIFACT_DEMO:
      WIKIFACT_PORT: ${WIKIFACT_PORT:-7777}
    volumes:
      - passwords:/passwords:ro
      - home:/wikifact:ro

  embedder:
    <<: *wikifact
    command: [python, -m, wikifact_infra.watched, embedder]
    environment:
      <<: [*settings, *downloads]
    volumes:
      - passwords:/passwords:ro
      - models:/models
    depends_on:
      redis: { condition: service_healthy }
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -m, wikifact_infra.probe, embedder]
      # A first start downloads the models.
      start_period: 30m

  worker:
    <<: *wikifact
    command: [python, -m, wikifact_infra.watched, worker]
    environment:
      <<: [*settings, *downloads, *github]
      WIKIFACT_DAILY_CAP_USD:
      WIKIFACT_JUDGE:
      WIKIFACT_JUDGE_API_KEY:
      WIKIFACT_JUDGE_CALLS_AT_ONCE:
      WIKIFACT_JUDGE_EFFORT:
      WIKIFACT_JUDGE_EFFORT_FOR:
      WIKIFACT_JUDGE_MODEL:
      WIKIFACT_JUDGE_MODEL_FOR:
      WIKIFACT_JUDGE_PRICES:
      WIKIFACT_JUDGE_PROVIDER:
      WIKIFACT_JUDGE_TIMEOUT_SECONDS:
      WIKIFACT_JUDGE_URL:
    volumes:
      - passwords:/passwords:ro
      - models:/models
    stop_grace_period: 15s
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -m, wikifact_infra.probe, worker]
      start_period: 30m

  # To let other machines in, set WIKIFACT_PUBLISH_ON.
  gateway:
    <<: *wikifact
    command: [python, -m, wikifact_infra.watched, gateway]
    environment:
      <<: [*settings, *github]
      WIKIFACT_HOST: 0.0.0.0
      WIKIFACT_PORT: ${WIKIFACT_PORT:-7777}
      WIKIFACT_ALLOWED_HOSTS:
      # For `docker compose exec gateway wikifact ...`, which must not start a stack of its own.
      WIKIFACT_URL: http://127.0.0.1:${WIKIFACT_PORT:-7777}
      WIKIFACT_CONSOLE_URL: http://127.0.0.1:${WIKIFACT_CONSOLE_PORT:-8501}/
    volumes:
      - passwords:/passwords:ro
      # The gateway makes the owner's token here at its first start.
      - home:/wikifact
      # For `wikifact doctor`, which says whether the models are downloaded.
      - models:/models:ro
    ports:
      # The same inside and outside, so the addresses that commands print hold for both.
      - ${WIKIFACT_PUBLISH_ON:-127.0.0.1}:${WIKIFACT_PORT:-7777}:${WIKIFACT_PORT:-7777}
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -m, wikifact_infra.probe, gateway]

  # The console stays on loopback. From another machine, reach it through an SSH tunnel.
  console:
    <<: *wikifact
    command: [python, -m, wikifact_infra.watched, console]
    environment:
      <<: [*settings, *github]
      WIKIFACT_HOST: 0.0.0.0
      WIKIFACT_CONSOLE_IDLE_SECONDS:
      WIKIFACT_CONSOLE_PORT: ${WIKIFACT_CONSOLE_PORT:-8501}
      # For the commands that it shows.
      WIKIFACT_PORT: ${WIKIFACT_PORT:-7777}
    volumes:
      - passwords:/passwords:ro
      - home:/wikifact:ro
    ports:
      - 127.0.0.1:${WIKIFACT_CONSOLE_PORT:-8501}:${WIKIFACT_CONSOLE_PORT:-8501}
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -m, wikifact_infra.probe, console]

volumes:
  data:
  home:
  models:
  passwords:
