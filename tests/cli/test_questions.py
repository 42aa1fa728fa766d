import json
import shlex

import pytest

from tests.harness.changes import RULES

pytestmark = pytest.mark.slow


async def stock(cli, rows):
    assert (await cli("memory", "import", "-", stdin="\n".join(map(json.dumps, rows)))).status == 0


async def test_a_list_is_narrowed_by_stored_facts_and_an_answer_gives_the_reason(cli):
    cents = {"text": "Use cents.", "author": "Grace <U2>", "paths": ["billing/**"], "rationale": "INC-482."}
    old = {"text": "Use pnpm.", "created_at": "2020-01-01T00:00:00Z", "paths": ["web/**"]}
    await stock(cli, [cents, old | {"use": {"times_cited": 3, "times_rejected": 2}}])

    for option in ("--author grace", "--since 2021-01-01", "--path billing/tax.py", "--sort unused"):
        assert (await cli("memory", "list", *option.split(), "--json")).one["id"] == "M1"
    assert (await cli("memory", "list", "--since", "soon")).status == 2
    assert "Why: INC-482." in (await cli("ask", "what has Grace taught you?")).out
    assert "2 findings citing it rejected" in (await cli("ask", "which rules get rejected most?")).out


async def test_a_large_memory_gets_an_overview_whose_commands_work_and_json_lists_it_all(cli):
    await stock(cli, [{"text": f"{RULES[n % 12]} ({n})", "repo": f"acme/r{n % 2}"} for n in range(48)])

    overview = (await cli("ask", "What conventions have you learned?")).out

    assert "48 memories stored. This is an overview, not the whole list." in overview
    area, whole = (shlex.split(line.partition(" precedent ")[2]) for line in overview.splitlines()[-2:])
    assert f"{area[-1]} {len((await cli(*area, '--json')).lines)}" in overview
    assert len((await cli(*whole, "--json")).lines) == 48
    assert len((await cli("ask", "What conventions have you learned?", "--json")).one["memories"]) == 48
