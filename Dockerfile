FROM python:3.11-slim
# The embedded PostgreSQL links against these.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgssapi-krb5-2 liblz4-1 libzstd1 tzdata \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY bot bot
COPY seeds seeds
RUN pip install --no-cache-dir . && useradd --create-home precedent && install -d -m 700 -o precedent /data
USER precedent
WORKDIR /data
ENV PRECEDENT_HOME=/data/precedent HF_HOME=/data/models
VOLUME /data
CMD ["precedent", "serve"]
