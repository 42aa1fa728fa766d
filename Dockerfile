FROM python:3.11-slim AS build
RUN pip install --no-cache-dir "uv>=0.13,<0.14"
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY bot bot
COPY seeds seeds
# uv leaves out what `exclude-dependencies` in pyproject.toml names, which is half of a plain install.
RUN UV_PROJECT_ENVIRONMENT=/opt/precedent uv sync --no-dev --no-editable --no-cache

FROM python:3.11-slim
# Repositories are read with git. The embedded PostgreSQL links against the rest.
RUN apt-get update \
    && apt-get install -y --no-install-recommends git libgssapi-krb5-2 liblz4-1 libzstd1 tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home precedent \
    && install -d -m 700 -o precedent /data
COPY --from=build /opt/precedent /opt/precedent
USER precedent
WORKDIR /data
# Bytecode is made for what runs, and kept in the volume, not shipped for every library.
ENV PATH=/opt/precedent/bin:$PATH PRECEDENT_HOME=/data/precedent HF_HOME=/data/models \
    PYTHONPYCACHEPREFIX=/data/bytecode
VOLUME /data
CMD ["precedent", "serve"]
