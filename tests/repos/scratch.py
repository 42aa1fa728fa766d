"""Small real repositories for tests."""

import os
import subprocess

from bot.repos.clone import Clone

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def plain_env():
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return env | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class Scratch:
    def __init__(self, folder, files=None):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / ".git").exists():
            self.git("init", "-q", "-b", "main")
        if files:
            self.commit(files)

    def git(self, *arguments, **env):
        command = ["git", "-c", "user.name=Ana", "-c", "user.email=ana@example.com", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, env=plain_env() | env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """None deletes a file."""
        for name, content in files.items():
            file = self.folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def stage(self, files):
        self.write(files)
        self.git("add", "-A")

    def commit(self, files, message="Change"):
        self.stage(files)
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def clone(self):
        return Clone.open(self.folder)


def files_of(change):
    return change.read().files


def paths_of(change):
    return sorted(file.path for file in files_of(change))
