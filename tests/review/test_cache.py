"""A hunk is read again exactly when the model would be shown something new about it."""

import pytest

from tests.harness.changes import flagging

BEFORE = ["def pay():", *(f"    step_{n}()" for n in range(8))]
PULL = {"before": {"a.py": "\n".join(BEFORE)}, "after": {"a.py": "\n".join([*BEFORE, "    tmp = 1"])}}


def everywhere(edit):
    return {side: {"a.py": edit(files["a.py"])} for side, files in PULL.items()}


@pytest.mark.parametrize(
    ("change", "requests"),
    [
        ({}, 1),
        (everywhere(lambda code: f"import os\n{code}"), 1),
        (everywhere(lambda code: code.replace("def pay", "def refund")), 2),
        ({"title": "Another purpose"}, 2),
        ({"body": "It must never run twice."}, 2),
    ],
    ids=["nothing", "line numbers", "enclosing function", "title", "description"],
)
async def test_what_the_model_would_be_shown_decides_whether_it_reads_again(
    model, forge, office, change, requests
):
    model.reply = flagging("tmp")
    await office.review(forge.set_pull("acme/pay", 7, **PULL))
    again = await office.review(forge.set_pull("acme/pay", 7, **PULL | change))
    assert (len(model.requests), [finding.quote for finding in again.findings]) == (requests, ["tmp = 1"])
