# A production site. Run `scripts/configure HOST` once, and then `docker compose up --detach`.
name: tileattack

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # It rotates.

x-app: &app
  <<: *service
  build:
    context: .
    args:
      SPACY_MODELS: ${SPACY_MODELS:-en_core_web_sm}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    TILEATTACK_HOSTS: ${TILEATTACK_HOSTS:?run scripts/configure first}
    TILEATTACK_SECRET_KEY: ${TILEATTACK_SECRET_KEY:?run scripts/configure first}
    # No port of a web process is published, so whatever reaches one is on this project's own network.
    TILEATTACK_PROXIES: ${TILEATTACK_PROXIES:-10.0.0.0/8 172.16.0.0/12 192.168.0.0/16}
    TILEATTACK_PULSE_FILE: /tmp/pulse
    DATABASE_URL: ${DATABASE_URL:-postgres://tileattack:${POSTGRES_PASSWORD}@postgres/tileattack}
    REDIS_URL: ${REDIS_URL:-redis://redis/0}
  volumes: ["home:/data"]
  depends_on:
    prepare: {condition: service_completed_successfully}

x-background: &background
  <<: *app
  healthcheck:
    test: ["CMD-SHELL", "find /tmp/pulse -mmin -1 | grep -q ."]
    interval: 30s
    start_period: 60s

services:
  postgres:
    <<: *service
    image: postgres:15-bookworm
    command: [postgres, -c, max_connections=200, -c, shared_buffers=512MB, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    shm_size: 256mb
    environment:
      POSTGRES_USER: tileattack
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run scripts/configure first}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tileattack]
      interval: 5s
      start_period: 60s

  # It holds nothing that must last, so it writes nothing to disk.
  redis:
    <<: *service
    image: redis:7-bookworm
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  prepare:
    <<: *app
    command: [tileattack, prepare]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  web:
    <<: *app
    command: [tileattack, web, --host, 0.0.0.0, --port, "8000"]
    deploy:
      replicas: ${WEB_PROCESSES:-2}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=8)"]
      interval: 10s
      timeout: 10s
      start_period: 60s

  # Aggregation and settling. More of them finish a large task's refit sooner.
  worker:
    <<: *background
    command: [tileattack, worker, celery]
    deploy:
      replicas: ${WORKER_PROCESSES:-1}

  files:
    <<: *background
    command: [tileattack, worker, "files,detection"]

  training:
    <<: *background
    command: [tileattack, worker, training, --threads, "1"]

  beat:
    <<: *background
    command: [tileattack, beat]

  proxy:
    <<: *service
    image: caddy:2.11
    ports: ["80:80", "443:443", "443:443/udp"]
    environment:
      TILEATTACK_HOSTS: ${TILEATTACK_HOSTS:?run scripts/configure first}
      WEB_ADDRESSES: ${WEB_ADDRESSES:-}
      UPSTREAMS: ${WEB_ADDRESSES:+-named}
    volumes: ["./deploy/Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 10s

volumes:
  home:
  postgres:
  certificates:
