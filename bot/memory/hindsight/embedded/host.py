"""The embedded server's process: Hindsight, for as long as its data folder wants it."""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from bot.memory.hindsight.embedded.launch import Launch
from bot.memory.hindsight.embedded.postgres import Postgres


def _leave_when_disowned(record: Path, run: str, database: str) -> None:
    """Once the data folder is deleted or moved, `precedent stop` can no longer find this server."""
    while True:
        time.sleep(1)
        with suppress(OSError):
            launch = Launch.read(record)
            if launch is None or launch.database != database:
                Postgres(Path(database)).remove()
            if launch is None or launch.run != run:
                os._exit(0)


if __name__ == "__main__":
    record, run, database = sys.argv[1:]
    del sys.argv[1:]
    threading.Thread(target=_leave_when_disowned, args=(Path(record), run, database), daemon=True).start()

    from hindsight_api.main import main

    main()
