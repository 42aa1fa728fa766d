"""The environment that the embedded Hindsight runs in."""

import os

from bot.memory.hindsight.embedded.launch import Launch
from bot.memory.hindsight.transport import LOOPBACK

# Only what Python and the model's download need. Tokens for Slack, Groq and the forges stay behind.
_INHERITED = (
    "PATH", "HOME", "LANG", "LC_", "TMPDIR", "XDG_CACHE_HOME", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE",
    "PYTHONPYCACHEPREFIX", "LD_LIBRARY_PATH", "HF_", "SSL_CERT_", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
)  # fmt: skip

_SETTINGS = {
    "HOST": LOOPBACK,
    "TENANT_EXTENSION": "hindsight_api.extensions.builtin.tenant:ApiKeyTenantExtension",
    "LLM_PROVIDER": "none",
    "EMBEDDINGS_PROVIDER": "onnx",
    "EMBEDDINGS_ONNX_MODEL_ID": "Xenova/all-MiniLM-L6-v2",
    "EMBEDDINGS_ONNX_QUERY_PREFIX": "",
    "EMBEDDINGS_ONNX_PASSAGE_PREFIX": "",
    "EMBEDDINGS_ONNX_MAX_TOKENS": "256",
    "RERANKER_PROVIDER": "rrf",
    "MCP_ENABLED": "false",
    "DB_POOL_MIN_SIZE": "2",
    "DB_POOL_MAX_SIZE": "20",
    # Every write is synchronous, so the worker would only poll.
    "WORKER_ENABLED": "false",
    # An exact scan is fast at a team's size, and loses nothing to a narrow scope as an approximate one does.
    "VECTOR_INDEX_MIN_ROWS": "100000",
    # Each of these would keep text after its memory is forgotten.
    "LOG_LEVEL": "error",
    "AUDIT_LOG_ENABLED": "false",
    "LLM_TRACE_ENABLED": "false",
}


def hindsight_environment(launch: Launch, database_url: str) -> dict[str, str]:
    settings = _SETTINGS | {"DATABASE_URL": database_url, "PORT": launch.port, "TENANT_API_KEY": launch.key}
    return {
        **{name: value for name, value in os.environ.items() if name.upper().startswith(_INHERITED)},
        **{f"HINDSIGHT_API_{name}": str(value) for name, value in settings.items()},
        "PYTHON_DOTENV_DISABLED": "1",
        "PYTHONUNBUFFERED": "1",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        # Both would report to their makers by default.
        "ORT_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    }
