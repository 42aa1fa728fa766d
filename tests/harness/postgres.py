"""A real PostgreSQL, from the binary that the embedded Hindsight also uses."""

import secrets
from contextlib import contextmanager

import psycopg

from bot.memory.hindsight.embedded.launch import Launch
from bot.memory.hindsight.embedded.postgres import Postgres, new_folder


@contextmanager
def postgres_server(folder):
    """Yields a function that makes a new, empty database and returns its URL."""
    record = folder / "server.json"
    launch = Launch(str(record), str(new_folder(record)))
    launch.write()
    server = Postgres(folder / launch.database)
    try:
        with (folder / "postgres.log").open("wb") as log:
            url = server.start(launch, log)

        def new_database():
            name = f"ledger_{secrets.token_hex(4)}"
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            return f"{url.rpartition('/')[0]}/{name}"

        yield new_database
    finally:
        server.remove()
