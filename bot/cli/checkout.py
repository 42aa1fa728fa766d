"""What git says about a folder."""

import subprocess
from contextlib import suppress

from bot.forges.links import repo_of_remote


def git(*arguments: str) -> str | None:
    with suppress(OSError, subprocess.CalledProcessError):
        return (
            subprocess.run(["git", *arguments], capture_output=True, check=True)
            .stdout.decode(errors="replace")
            .strip()
        )
    return None


def origin_repo(folder: str = ".") -> str | None:
    return repo_of_remote(git("-C", folder, "config", "--get", "remote.origin.url") or "")
