"""A forge that is down is never taken for a token that lacks access."""

import pytest

from bot.memory.records import Viewer
from bot.repos.git import RepositoryUnavailable
from bot.review.repositories import default_tree

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("is_app", [False, True])
async def test_a_503_is_blamed_on_the_server_though_another_forge_denies_access(
    github, gitlab, opening, clock, is_app
):
    github.set_files("acme/pay", {"a.py": ""}, private=True)
    app = dict(zip(("GITHUB_APP_ID", "GITHUB_APP_KEY"), github.install_app("acme/pay"), strict=True))
    office = await opening(clock, **github.env, **gitlab.env, **(app if is_app else {}))
    github.outage = 503

    with pytest.raises(RepositoryUnavailable, match="server is failing") as failure:
        await default_tree(office.services, Viewer(), "acme/pay")
    assert "token" not in str(failure.value).lower()
