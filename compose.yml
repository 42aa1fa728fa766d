# Two bots that share PostgreSQL and Hindsight. Besides the Slack and Groq settings, .env needs a random
# POSTGRES_PASSWORD and HINDSIGHT_API_KEY. Make each with `openssl rand -hex 24`: the password goes into
# URLs as it is, where a `/` or an `@` would break it. No port is published.
services:
  postgres:
    image: pgvector/pgvector:pg17
    # Refuse such a password before the volume is set up with it.
    entrypoint:
      - sh
      - -c
      - |
        case "$$POSTGRES_PASSWORD" in *[/@?#]*)
          echo "POSTGRES_PASSWORD would break a URL. Make one with: openssl rand -hex 24" >&2; exit 1;;
        esac
        exec docker-entrypoint.sh postgres
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    configs:
      - source: databases
        target: /docker-entrypoint-initdb.d/databases.sql
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]
      interval: 5s

  hindsight:
    build: .
    command: [hindsight-api]
    restart: unless-stopped
    environment:
      HINDSIGHT_API_DATABASE_URL: postgresql://postgres:${POSTGRES_PASSWORD}@postgres/hindsight
      HINDSIGHT_API_PORT: "8888"
      HINDSIGHT_API_TENANT_EXTENSION: hindsight_api.extensions.builtin.tenant:ApiKeyTenantExtension
      HINDSIGHT_API_TENANT_API_KEY: ${HINDSIGHT_API_KEY:?set it in .env}
      HINDSIGHT_API_LLM_PROVIDER: none
      HINDSIGHT_API_EMBEDDINGS_PROVIDER: onnx
      HINDSIGHT_API_EMBEDDINGS_ONNX_MODEL_ID: Xenova/all-MiniLM-L6-v2
      HINDSIGHT_API_EMBEDDINGS_ONNX_QUERY_PREFIX: ""
      HINDSIGHT_API_EMBEDDINGS_ONNX_PASSAGE_PREFIX: ""
      HINDSIGHT_API_EMBEDDINGS_ONNX_MAX_TOKENS: "256"
      HINDSIGHT_API_RERANKER_PROVIDER: rrf
      HINDSIGHT_API_VECTOR_INDEX_MIN_ROWS: "100000"
      # Its default of 100 is all that PostgreSQL allows, and would leave the bots none.
      HINDSIGHT_API_DB_POOL_MIN_SIZE: "2"
      HINDSIGHT_API_DB_POOL_MAX_SIZE: "20"
      HINDSIGHT_API_MCP_ENABLED: "false"
      HINDSIGHT_API_LOG_LEVEL: error
      HINDSIGHT_API_AUDIT_LOG_ENABLED: "false"
      HINDSIGHT_API_LLM_TRACE_ENABLED: "false"
      LITELLM_LOCAL_MODEL_COST_MAP: "True"
      ORT_DISABLE_TELEMETRY: "1"
      HF_HUB_DISABLE_TELEMETRY: "1"
    volumes:
      - models:/data
    depends_on:
      postgres:
        condition: service_healthy

  bot:
    build: .
    restart: unless-stopped
    env_file: .env
    environment:
      PRECEDENT_DATABASE_URL: postgresql://postgres:${POSTGRES_PASSWORD}@postgres/precedent
      HINDSIGHT_URL: http://hindsight:8888
      PRECEDENT_HEALTH_PORT: "8080"
    deploy:
      replicas: 2
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/health')"]
      interval: 30s
    depends_on:
      postgres:
        condition: service_healthy

configs:
  databases:
    content: |
      CREATE DATABASE precedent;
      CREATE DATABASE hindsight;

volumes:
  postgres:
  models:
