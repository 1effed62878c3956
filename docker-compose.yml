# Neo4j with its Browser:  NEO4J_PASSWORD=... docker compose up -d
# With a Dask cluster too: NEO4J_PASSWORD=... docker compose --profile cluster up -d --build
name: hinrec

x-dask: &dask
  profiles: [cluster]
  init: true
  restart: unless-stopped
  build:
    context: .
    args:
      PYTHON: ${PYTHON_VERSION:-3.15} # the same as the client's
    dockerfile_inline: |
      ARG PYTHON
      FROM python:$${PYTHON}-slim
      COPY pyproject.toml README.md LICENSE /src/
      COPY hinrec /src/hinrec
      RUN pip install --no-cache-dir "/src[cluster]" && useradd --create-home dask
      USER dask

services:
  # The image refuses a password that has a slash, and prints it in its log. This stops it first.
  check-password:
    image: &neo4j neo4j:2026.10.2-community
    network_mode: none
    environment:
      PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to 8 or more characters with no slash}
    entrypoint:
      - sh
      - -c
      - |
        case "$$PASSWORD" in */*) ;; ????????*) exit 0 ;; esac
        echo "Set NEO4J_PASSWORD to 8 or more characters with no slash." >&2
        exit 1

  neo4j:
    image: *neo4j
    depends_on:
      check-password:
        condition: service_completed_successfully
    restart: unless-stopped
    stop_grace_period: 2m
    ports:
      - 127.0.0.1:7474:7474 # Browser
      - 127.0.0.1:7687:7687 # Bolt
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_server_memory_heap_max__size: ${NEO4J_HEAP:-2g}
      NEO4J_server_memory_pagecache_size: ${NEO4J_PAGE_CACHE:-1g}
    volumes:
      - neo4j-data:/data
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:7474"]
      interval: 5s
      timeout: 5s
      retries: 12
      start_period: 60s

  scheduler:
    <<: *dask
    command: [dask, scheduler, --port, "8786", --no-dashboard]
    networks: [cluster]
    ports:
      - 127.0.0.1:8786:8786 # whoever reaches a scheduler can run code on it

  worker:
    <<: *dask
    command: [dask, worker, "tcp://scheduler:8786", --nthreads, "${WORKER_THREADS:-2}", --no-dashboard]
    networks: [cluster]
    depends_on: [scheduler]
    deploy:
      replicas: ${WORKERS:-2}

networks:
  cluster:

volumes:
  neo4j-data:
