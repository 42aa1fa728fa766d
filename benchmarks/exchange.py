"""A model made of files: put the reply to X.request.txt in X.answer.json, and run the benchmark again."""

import hashlib
import json
import sys
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.rig import instant_model
from tests.fakes.groq import FakeGroq


class Exchange:
    """A request is named by its text, so it says nothing of where it came from."""

    def __init__(self, folder: Path, nothing: dict) -> None:
        self.folder, self.nothing, self._unanswered = folder, nothing, set()
        folder.mkdir(parents=True, exist_ok=True)

    @property
    def waiting(self) -> int:
        return len(self._unanswered)

    def __call__(self, body: dict) -> str | dict:
        schema = json.dumps(body["response_format"]["json_schema"]["schema"])
        text = "\n\n".join(
            [*(f"# {m['role']}\n{m['content']}" for m in body["messages"]), f"# schema\n{schema}\n"]
        )
        name = hashlib.sha256(text.encode()).hexdigest()[:12]
        if (answer := self.folder / f"{name}.answer.json").exists():
            return answer.read_text()
        (self.folder / f"{name}.request.txt").write_text(text)
        self._unanswered.add(name)
        return self.nothing

    def stop_if_waiting(self) -> None:
        if self.waiting:
            sys.exit(f"{self.waiting} requests in {self.folder} wait for an answer.")

    async def settings(self, stack: AsyncExitStack, **kinds: "Exchange") -> dict[str, str]:
        """Each of `kinds` takes the requests whose schema has that property."""
        server = await stack.enter_async_context(FakeGroq())
        for name, exchange in {"": self, **kinds}.items():
            server.on(name, exchange)
        return instant_model(server)
