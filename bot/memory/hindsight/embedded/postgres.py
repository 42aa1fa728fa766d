"""The embedded server's PostgreSQL, run with pg0. Everything here blocks."""

import os
import pwd
import shutil
import signal
import stat
import subprocess
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import IO, Any

import psutil

from bot.memory.hindsight.embedded import launch as processes
from bot.memory.hindsight.embedded.launch import Launch, ServerFailed, private, token
from bot.memory.hindsight.transport import LOOPBACK

# PostgreSQL refuses to run as root, and no other user can reach root's folders.
_ROOT_PLACES = (Path("/var/lib/precedent"), Path("/var/tmp/precedent-root"))
_SETTINGS = (
    f"listen_addresses={LOOPBACK}",
    "unix_socket_directories=",
    "shared_buffers=64MB",
    "jit=off",
    "max_wal_size=128MB",
    # An error's statement and detail would put a memory's text in a log that outlives it.
    "log_min_error_statement=panic",
    "log_error_verbosity=terse",
)
_TABLES = ("banks", "documents", "chunks", "memory_units", "memory_links")


def new_folder(record: Path) -> Path:
    parent = _root_place() if os.geteuid() == 0 else record.parent
    return parent / f"postgres-{token()[:12]}"


def remove_abandoned(record: Path) -> None:
    """Remove the databases that no record names any more, such as that of a deleted data folder."""
    places = [record.parent, *(filter(_is_roots, _ROOT_PLACES) if os.geteuid() == 0 else ())]
    for marker in (marker for place in places for marker in place.glob("postgres-*.owner")):
        with suppress(OSError):
            database, owner = Postgres(marker.with_suffix("")), Path(marker.read_text())
            ours = owner == record or marker.parent == record.parent
            if not ours and not owner.is_absolute():
                continue  # Another data folder is writing its marker right now.
            launch = Launch.read(record if ours else owner)
            if (launch is None or launch.database != str(database.folder)) and (
                ours or not database.processes()
            ):
                database.remove()


class Postgres:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._marker = folder.with_suffix(".owner")
        self._instance = folder / ".pg0" / "instances" / "search"

    def start(self, launch: Launch, log: IO[bytes]) -> str:
        """Start it, and return its URL."""
        fresh = not self.folder.exists()
        if fresh:
            self._install(Path(launch.path))
        # Nothing of ours is running, and after a reboot these could name a stranger's process.
        (self._instance / "instance.json").unlink(missing_ok=True)
        (self._instance / "data" / "postmaster.pid").unlink(missing_ok=True)
        # pg0 takes the password on its command line, which anyone can read. It gets one to throw away.
        port, first_password = processes.free_port(), token()
        self._run_pg0(port, first_password, log)
        if fresh:
            _execute(_url(port, first_password), [f"ALTER ROLE postgres PASSWORD '{launch.password}'"])
        self.check(launch.password)
        return _url(port, launch.password)

    def check(self, password: str) -> None:
        """Read every table that search depends on."""
        try:
            port = int((self._instance / "data" / "postmaster.pid").read_text().split("\n")[3])
        except (OSError, ValueError, IndexError) as error:
            raise ServerFailed("its database is gone") from error
        reads = [f"SELECT max(length(t::text)) FROM {table} t" for table in _TABLES]
        _execute(_url(port, password), reads if (self.folder / "migrated").exists() else [])

    def note_migrated(self) -> None:
        """From now on, a missing table means damage."""
        with suppress(FileExistsError):
            (self.folder / "migrated").touch(mode=0o600, exist_ok=False)

    def processes(self) -> list[psutil.Process]:
        """Every database has its own copy of the programs, so their path identifies its processes."""
        inside = f"{self.folder}{os.sep}"
        found = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if "".join(process.cmdline()[:1]).startswith(inside) or process.exe().startswith(inside):
                    found |= {process, *process.children(recursive=True)}
        return list(found)

    def stop(self) -> bool:
        running = self.processes()
        processes.send(running, signal.SIGCONT)
        processes.send(running, signal.SIGINT)
        processes.wait(running, 4)
        if running:
            processes.kill([*running, *self.processes()])
        return bool(running)

    def remove(self) -> None:
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)
        self._marker.unlink(missing_ok=True)

    def _install(self, record: Path) -> None:
        with open(self._marker, "w", opener=private) as marker:
            marker.write(str(record))
        self.folder.mkdir(mode=0o700)
        program = self.folder / "pg0"
        shutil.copyfile(str(files("pg0") / "bin" / "pg0"), program)
        program.chmod(0o700)
        if account := _account():
            for path in (program, self.folder):
                os.chown(path, account["user"], account["group"])

    def _run_pg0(self, port: int, password: str, log: IO[bytes]) -> None:
        command = [str(self.folder / "pg0"), "start", "--name", "search", "--port", str(port), "-P", password]
        try:
            subprocess.run(
                [*command, *(word for setting in _SETTINGS for word in ("-c", setting))],
                env={"HOME": str(self.folder), "TMPDIR": str(self.folder), "PATH": os.defpath},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
                timeout=90,
                check=True,
                **_account(),
            )
        except (subprocess.SubprocessError, OSError) as error:
            raise ServerFailed("PostgreSQL did not start") from error


def _url(port: int, password: str) -> str:
    return f"postgresql://postgres:{password}@{LOOPBACK}:{port}/postgres"


def _execute(url: str, statements: list[str]) -> None:
    import psycopg  # Slow to import, and needed only for a start or a repair.

    try:
        with psycopg.connect(url, connect_timeout=10, autocommit=True, sslmode="disable") as connection:
            for statement in statements:
                connection.execute(statement.encode())
    except psycopg.Error as error:
        raise ServerFailed("its database cannot be read") from error


def _account() -> dict[str, Any]:
    """Whom to run PostgreSQL as, in the terms of `subprocess`."""
    if os.geteuid() != 0:
        return {}
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise ServerFailed("PostgreSQL cannot run as root, and there is no user `nobody`") from None
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _root_place() -> Path:
    for place in _ROOT_PLACES:
        with suppress(OSError):
            place.mkdir(mode=0o711)
            place.chmod(0o711)  # Just made, and the umask may have withheld the way through.
        if _is_roots(place) and os.access(place, os.W_OK):
            return place
    raise ServerFailed(f"PostgreSQL cannot run as root, and {_ROOT_PLACES[0]} cannot be made for it")


def _is_roots(place: Path) -> bool:
    with suppress(OSError):
        found = place.lstat()
        return stat.S_ISDIR(found.st_mode) and found.st_uid == 0 and not found.st_mode & 0o022
    return False
