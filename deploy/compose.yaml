name: doubleread

services:
  app:
    build: ..
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    # For the TLS proxy on this machine, and nobody else.
    ports: ["127.0.0.1:8000:8000"]
    environment:
      DOUBLEREAD_URL: ${DOUBLEREAD_URL:-http://localhost:8000}
      DATABASE_URL: postgres://doubleread@database/doubleread
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["home:/data"]
    depends_on:
      database: { condition: service_healthy }

  database:
    image: postgres:17
    restart: unless-stopped
    # An error's detail and statement would put narratives into the log.
    command: postgres -c log_error_verbosity=terse -c log_min_error_statement=panic
    environment:
      POSTGRES_USER: doubleread
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U doubleread
      interval: 5s
      retries: 20

volumes:
  home:
  database:
