"""`precedent mcp`, through the SDK's own client."""

import json
import signal
import subprocess
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from bot.errors import NotAllowed
from bot.learn import proposals
from bot.mcp.server import Tools
from bot.memory import memories
from bot.memory.drafts import Draft
from bot.memory.records import Viewer
from bot.review import agents
from tests.fakes.clock import SimulatedClock
from tests.fakes.groq import FREE
from tests.harness.changes import added, evaluating, prompt_of
from tests.harness.office import inside
from tests.harness.processes import COMMAND, environment


class Agent:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def ids(self, tool, **arguments):
        return [memory["id"] for memory in (await self.call(tool, **arguments))["memories"]]

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text


@asynccontextmanager
async def connected(env, folder, *options):
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp", *options], env=environment(env), cwd=folder
    )
    async with Client(server) as client:
        yield Agent(client)


@pytest.mark.slow
async def test_an_agent_reads_shared_memory_and_can_only_propose(env, office, repo):
    await office.teach("Store money as integer cents.", repo="acme/pay")
    await office.teach("Webhooks verify signatures.", paths=["app/webhooks/**"])
    await office.teach("Components are functions.", language="typescript")
    await office.teach("Use tabs.", repo="acme/web")
    await office.teach("Money from the merger is secret.", by=inside("D1"))
    await office.index()
    async with connected(env, repo.folder) as agent:
        tools = (await agent.client.list_tools()).tools
        assert [tool.name for tool in tools] == ["conventions", "ask", "review", "propose"]
        assert await agent.ids("conventions", path="app/webhooks/new.py") == ["M2", "M1"]
        assert await agent.ids("conventions", path=str(repo.folder / "web/a.ts")) == ["M3", "M1"]
        assert await agent.ids("conventions", path="app") == ["M2", "M3", "M1"]
        assert await agent.ids("conventions", path="web/unborn") == ["M3", "M1"]
        assert await agent.ids("conventions", path="a.py", repo="Acme/Web") == ["M4"]
        assert "outside this repository" in await agent.refusal("conventions", path="../a.py")
        assert await agent.ids("ask", question="How do we store money?") == ["M1"]
        assert "M5" not in await agent.ids("ask", question="What does M5 say about the merger?")

        queued = await agent.call("propose", text="Retry with backoff.", paths=[f"{repo.folder}/app/**"])
        assert (queued["status"], queued["id"]) == ("waiting", "P1")
        assert (await agent.call("propose", text="store money as integer cents"))["status"] == "known"
        assert "needs some text" in await agent.refusal("propose", text=" ")
        assert await agent.ids("conventions", path="app/a.py") == ["M1"]
        [waiting] = await proposals.waiting(office.services, Viewer())
        assert waiting.suggestion.draft.scope.paths == ("app/**",)
        assert "agent" in waiting.proposer and waiting.suggestion.draft.scope.repo == "acme/pay"
        await proposals.save(office.caller(), "P1")
        assert await agent.ids("conventions", path="app/a.py") == ["M6", "M1"]


@pytest.mark.slow
async def test_an_agent_has_its_work_reviewed_and_reads_nothing_outside_the_clone(env, model, repo, tmp_path):
    outside = tmp_path / "outside.py"
    outside.write_text("def f(x):\n    return eval(x)\nOUTSIDE_MARK = 1\n")
    (repo.folder / "link.py").symlink_to(outside)
    repo.write({"app/new.py": "def f(x):\n    return eval(x)\n"})
    async with connected(env, tmp_path, "pay") as agent:
        tree = await agent.call("review")
        assert [(f["path"], f["line"]) for f in tree["findings"]] == [("app/new.py", 2)]
        assert (await agent.call("review", staged=True))["status"] == "nothing_to_review"
        assert (await agent.call("review", diff=evaluating()))["findings"][0]["path"] == "app/sums.py"
        assert "no commit" in await agent.refusal("review", revisions="nope..HEAD")
        assert "only one" in await agent.refusal("review", diff="x", staged=True)
        for diff in (str(outside), *(added(path, "def f(x):") for path in ("../outside.py", "link.py"))):
            assert "OUTSIDE_MARK" not in str(await agent.client.call_tool("review", {"diff": diff}))
    assert model.requests and not any("OUTSIDE_MARK" in prompt_of(each) for each in model.requests)


@pytest.mark.slow
async def test_an_agent_can_work_from_the_committed_file_alone(env, repo, tmp_path):
    rules = [{"id": "M9", "text": "Store money as integer cents."}, {"text": "Tests never sleep."}]
    repo.write({"m.jsonl": "\n".join(map(json.dumps, rules))})
    async with connected(env, repo.folder, "--memory-file", "m.jsonl") as agent:
        assert await agent.ids("conventions", path="a.py") == ["M10", "M9"]
        answer = await agent.call("ask", question="How do we store money?")
        assert [memory["id"] for memory in answer["memories"]] == ["M9"] and "down" not in answer["summary"]
        assert "@Precedent remember: Use UTC." in await agent.refusal("propose", text="Use UTC.")
    assert not (tmp_path / "home").exists()


async def test_an_agent_has_no_right_to_teach_or_to_approve_its_own_proposal(office):
    agent = agents.agent(office.services, "ada")
    proposal = await proposals.propose(agent, proposals.Suggestion(draft=Draft("Use UTC.")))
    for attempt in (memories.teach(agent, Draft("Use UTC.")), proposals.save(agent, proposal.id)):
        with pytest.raises(NotAllowed):
            await attempt
    assert not await office.memories()


@pytest.mark.slow
def test_the_server_stops_when_it_is_told_to_though_its_input_is_open(env):
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "mcp"], env=environment(env), text=True, **pipes) as server:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}), file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["id"] == 1
        server.terminate()
        assert server.wait(60) == -signal.SIGTERM


@pytest.mark.slow
async def test_on_a_small_plan_a_review_returns_what_it_has_before_the_client_gives_up(model, opening, repo):
    model.plan, model.clock = FREE, SimulatedClock()
    office = await opening(model.clock, PRECEDENT_TOKENS_PER_MINUTE="")
    tools = Tools(agents.agent(office.services, "ada"), repo.folder, None, from_file=False)
    steps = [f"total_{number} = subtotal_{number} + shipping_cost" for number in range(200)]
    diff = evaluating() + "".join(added(f"app/part_{number}.py", *steps) for number in range(3))

    reply = await tools.review(diff)
    assert (reply.status, model.clock.elapsed < 45) == ("partial", True)
    assert reply.findings and "Call `review` again in" in reply.summary
    for _ in range(5):
        model.clock.advance(62)
        if (reply := await tools.review(diff)).status == "complete":
            break
    assert reply.status == "complete"
