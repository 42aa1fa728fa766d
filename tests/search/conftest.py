import pytest

from bot.memory.hindsight.index import Index
from bot.store.ledger import Ledger, sqlite_url
from tests.search.team import Team


@pytest.fixture
async def join(tmp_path):
    """Opens the test's ledger as one more process would."""
    teams = []

    def join(endpoint=None, server=None):
        ledger = Ledger(sqlite_url(tmp_path / "ledger.db"))
        url, key = (endpoint.url, endpoint.key) if endpoint else (None, None)
        teams.append(Team(ledger, Index(ledger, url=url, api_key=key, server=server)))
        return teams[-1]

    yield join
    for team in teams:
        await team.index.aclose()
        team.ledger.close()


@pytest.fixture
def team(join, faulty_hindsight):
    return join(faulty_hindsight)
