# Postgres, two gateways and two workers; docs/scaling.md has the steps.
# It passes "docker compose config", but has never been run by a container engine.
name: handrail

x-handrail: &handrail
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    HANDRAIL_DATABASE: postgres://handrail@postgres/handrail?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    # These come from your shell or .env, if they are set there.
    OPENAI_API_KEY:
    ANTHROPIC_API_KEY:
  # Runs name files by their paths, so every container has the same ones in the same place.
  working_dir: /work
  volumes:
    - ./guardrails:/guardrails:ro
    - ./work:/work
    - data:/data
  depends_on:
    postgres: {condition: service_healthy}
  cap_drop: [ALL]

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: handrail
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, handrail]
      interval: 2s
      retries: 30
    restart: unless-stopped

  gateway:
    <<: *handrail
    command: [serve, --host, 0.0.0.0, --config, /guardrails, --log-format, json]
    deploy: {replicas: 2}
    ports: ["127.0.0.1:8000-8001:8000"]
    stop_grace_period: 5m10s # past --drain
    restart: unless-stopped

  worker:
    <<: *handrail
    command: [worker]
    deploy: {replicas: 2}
    stop_grace_period: 35s # past --grace
    restart: unless-stopped

  # For single commands: docker compose run --rm cli keys create web
  cli:
    <<: *handrail
    profiles: [cli]

volumes:
  postgres:
  data:
