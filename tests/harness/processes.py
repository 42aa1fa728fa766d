"""The real `precedent` command, as a child process."""

import asyncio
import json
import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

OURS = (
    "PRECEDENT_",
    "SLACK_",
    "GROQ_",
    "GITEA_",
    "HINDSIGHT_",
    "GITHUB_TOKEN",
    "GITHUB_API_URL",
    "GITHUB_APP_",
    "GITLAB_",
)
COMMAND = (sys.executable, "-m", "bot")


def environment(env):
    """The machine's variables without any that would point Precedent at a real service."""
    return {name: value for name, value in os.environ.items() if not name.startswith(OURS)} | env


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def one(self):
        [line] = self.lines
        return line


async def run_command(env, *arguments, stdin=b"", cwd=None):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    cwd = cwd or Path(env["PRECEDENT_HOME"]).parent
    process = await asyncio.create_subprocess_exec(
        *COMMAND, *map(str, arguments), env=environment(env), cwd=cwd, **pipes
    )
    out, err = await process.communicate(stdin)
    return Result(process.returncode, out.decode(), err.decode())


class Bot:
    """A `precedent serve` process, connected to a fake Slack unless `slack` is None."""

    def __init__(self, slack, env):
        self.slack, self.env = slack, env | (slack.env if slack else {})
        self._ready = '"connected to' if slack else '"running without Slack'
        self.home = Path(env["PRECEDENT_HOME"])
        self._log = self.home.with_suffix(".log")
        self.process = None

    @property
    def log(self):
        return self._log.read_text()

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.kill()

    async def start(self, **env):
        self.env |= env
        with self._log.open("a") as log:
            already = self.log.count(self._ready)
            self.process = await asyncio.create_subprocess_exec(
                *COMMAND, "serve", env=environment(self.env), cwd=self.home.parent, stdout=log, stderr=log
            )
        async with asyncio.timeout(120):
            while self.log.count(self._ready) == already:
                assert self.process.returncode is None, self.log
                await asyncio.sleep(0.05)

    async def kill(self):
        if self.process and self.process.returncode is None:
            self.process.kill()
            await self.process.wait()

    async def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return await self.process.wait()

    async def restart(self, **env):
        await self.stop()
        await self.start(**env)


def files_holding(folder, text):
    return [
        path.name for path in Path(folder).rglob("*") if path.is_file() and text.encode() in path.read_bytes()
    ]
