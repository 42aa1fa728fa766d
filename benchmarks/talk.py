"""How well messages are understood: `python -m benchmarks.talk`. It uses a model if GROQ_API_KEY is set.

The cases are model-labelled. They are examples of kinds: never mend a miss by matching its words.
"""

import asyncio
import tempfile
import time
from collections import Counter

from bot.clock import Clock
from bot.memory.records import Scope
from bot.talk import context
from bot.talk.interpreter import interpret
from bot.talk.places import TEST_PATHS
from tests.harness.changes import printing
from tests.harness.office import open_office

RULES = {
    "going forward, feature flags need an owner": Scope(),
    "nobody should be calling os.system, ever": Scope(),
    "team decision: no default exports in TypeScript": Scope(language="typescript"),
    "anything under infra/terraform needs two reviewers": Scope(paths=("infra/terraform",)),
    "heads up, acme/web dropped lodash": Scope("acme/web"),
    "When a job fails, it has to be safe to run again": Scope(),
    "can you start flagging raw SQL in views?": Scope(),
    "Python code gets type hints on public functions": Scope(language="python"),
    "don't mock the database in tests": Scope(paths=TEST_PATHS),
    "*.proto fields are never renumbered": Scope(paths=("*.proto",)),
    "Les montants sont toujours en centimes": Scope(),
    "Nunca registres contraseñas en los logs": Scope(),
    "金額は必ず整数で保存する": Scope(),
    "What matters in workers/ is idempotency": Scope(paths=("workers/",)),
    "we keep HTTP/2 on for gRPC and/or websockets": Scope(),
    "shared helpers live in lib/util.py, don't copy them": Scope(),
    "How you name a branch is up to you, but commits are imperative": Scope(),
    "Should a payment fail, never retry it automatically": Scope(),
    "no new Java in the pay repo": Scope("acme/pay"),
    "TODOs need a ticket number": Scope(),
}
QUESTIONS = (
    "do we allow default exports", "what's the deal with retries", "anything on feature flags?",
    "remind me how we do pagination", "Wie speichern wir Geldbeträge?", "¿qué reglas hay para los tests",
    "who said that about timeouts", "logging conventions", "I wonder whether we have a rule on caching",
    "are globals ok", "list the python rules", "where do migrations go", "キャッシュのルールは？",
    "can I use eval here", "got any rules for Dockerfiles",
)  # fmt: skip
REPLIES = {
    "reject": ("nah, this is a CLI so stdout is the point", "wontfix", "not an issue in our case",
               "das ist Absicht", "isn't that fine for a debug script?", "we don't care about that here"),
    "accept": ("oops, you're right", "fair enough", "agreed, will change", "nice spot"),
    "explain": ("what would you do instead?", "I don't follow", "how bad is it really", "example please"),
    "again": ("done, have another look", "addressed in the latest commit", "ptal", "is it ok now?"),
}  # fmt: skip


async def main():
    first, offered, total, seconds, scopes = Counter(), Counter(), Counter(), [], Counter()
    with tempfile.TemporaryDirectory() as home:
        env = {"PRECEDENT_HOME": home}
        async with open_office(env, Clock()) as office:
            caller, review = office.caller(), await office.review(printing(), use_memory=False)
            await office.teach("Components are functions.", repo="acme/web")
            cases = [("rule", text, None) for text in RULES] + [
                ("question", text, None) for text in QUESTIONS
            ]
            cases += [(action, text, review) for action, texts in REPLIES.items() for text in texts]
            for action, text, under in cases:
                started = time.process_time()
                intent = await interpret(caller, text, await context.situation(caller, "thread", under))
                seconds.append(time.process_time() - started)
                # Every offer of a rule has "Treat as a question".
                reachable = [*intent.actions, *(["question"] if intent.action == "rule" else [])]
                total[action] += 1
                first[action] += intent.action == action
                offered[action] += action in reachable
                if action == "rule":
                    scopes["first"] += intent.scopes[:1] == [RULES[text]]
                    scopes["offered"] += RULES[text] in intent.scopes
                if action not in reachable or (action == "rule" and intent.scopes[:1] != [RULES[text]]):
                    print(f"  missed: {text!r} gave {intent.actions} {intent.scopes[:1]}")
    for action, number in total.items():
        print(
            f"{action:9} first choice {first[action]}/{number}, within one press {offered[action]}/{number}"
        )
    print(f"scope     first choice {scopes['first']}/{len(RULES)}, offered {scopes['offered']}/{len(RULES)}")
    print(f"median CPU time {sorted(seconds)[len(seconds) // 2] * 1000:.1f} ms")


if __name__ == "__main__":
    asyncio.run(main())
