from sqlmodel import select

from bot.memory import forgetting
from bot.store.tables import FindingRow
from tests.harness.changes import printing

RULE = "Route all diagnostics through the kestrel channel, never stdout."


async def test_a_fix_that_a_checks_finding_took_from_the_model_loses_its_quotation(office):
    rule = await office.teach(RULE)
    await office.review(printing())

    def adopt(db):
        finding = db.exec(select(FindingRow)).one()
        finding.suggestion, finding.replacement = f"As agreed: {RULE}", f"log(user)  # {RULE}"
        return finding.origin, finding.message

    origin, message = await office.ledger.write(adopt)
    await office.change(forgetting.forget, rule.id)
    finding = await office.ledger.read(lambda db: db.exec(select(FindingRow)).one())
    assert (origin, finding.message, finding.replacement) == ("check", message, None)
    assert "kestrel" not in finding.suggestion
