# Set POSTGRES_PASSWORD and SLICEWISE_TOKEN, for example in .env, and then:
#   docker compose up --build --scale worker=4
x-slicewise: &slicewise
  build: .
  init: true
  restart: unless-stopped
  volumes:
    - credentials:/credentials:ro
    - ${SLICEWISE_PROVERS:-./provers}:/provers:ro

services:
  database:
    image: postgres:15
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: slicewise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, slicewise]
      interval: 5s
      retries: 20

  credentials:
    <<: *slicewise
    restart: "no"
    command: [slicewise, cluster, init, --keep]
    volumes:
      - credentials:/credentials

  scheduler:
    <<: *slicewise
    command: [slicewise, cluster, start, --host, 0.0.0.0, --port, "8786"]
    depends_on:
      credentials: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, slicewise, cluster, status, "127.0.0.1:8786"]
      interval: 15s
      start_period: 30s

  worker:
    <<: *slicewise
    # Workers share the machine, so none may take all its cores.
    command: [slicewise, worker, "scheduler:8786", --host, 0.0.0.0, --port, "8790", --jobs, "${SLICEWISE_WORKER_CORES:-1}"]
    depends_on:
      scheduler: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8790), 5)"]
      interval: 30s
      start_period: 30s

  api:
    <<: *slicewise
    # Plain HTTP is safe only while the port is published on loopback alone.
    command: [slicewise, serve, --host, 0.0.0.0, --port, "8000", --plain-http, --cluster, "scheduler:8786"]
    environment:
      SLICEWISE_DB: postgresql://slicewise@database:5432/slicewise
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      SLICEWISE_TOKEN: ${SLICEWISE_TOKEN:?choose a token of 16 or more characters}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - credentials:/credentials:ro
      - ${SLICEWISE_PROVERS:-./provers}:/provers:ro
      - files:/data
    depends_on:
      database: { condition: service_healthy }
      scheduler: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      start_period: 30s

volumes:
  database:
  credentials:
  files:
