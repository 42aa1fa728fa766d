import pytest

from tests.pulls.simulation import Simulation

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("host", "mirrors", "seed"), [("github", True, 1), ("gitlab", False, 2)], indirect=["host"]
)
async def test_the_record_of_findings_stays_true_whatever_happens(model, watch, mirrors, seed):
    simulation = Simulation(await watch(status="high", daily_tokens=10**9, mirrors=mirrors), model, seed)
    await simulation.run(60)
    assert simulation.tally["checks with a fault"] and simulation.tally["checks that passed"]
    assert not simulation.raised_twice
