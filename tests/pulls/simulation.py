"""Random things happen to watched pull requests, and after each the record of their findings must be true.

Every planted fault has a number, which is in its line of code and in whatever the model says of it.
"""

import random
import re
from collections import Counter
from dataclasses import dataclass

from bot.kinds import rank
from bot.review import fates, feedback
from bot.store.pull_tables import PullRow
from bot.watch import wording
from tests.harness.changes import claim, shown_lines
from tests.harness.office import REPO
from tests.review.fixing import answer, question_in

FILES = ("app/cards.py", "app/orders.py", "app/refunds.py")
NOTES = "docs/notes.md"
WORDINGS = (
    ("high", "Call {} takes the money before the order is saved."),
    ("medium", "If saving fails after call {}, a customer pays for nothing."),
    ("low", "Perhaps do call {} later."),
)
_FAULT = re.compile(r"(?:risky|code)_(\d+)")
_PUSHES = ("plant", "plant", "fix", "fix", "unfix", "reword", "move", "tidy")
_OTHERS = ("rebase", "merge_base", "retarget", "outage", "reject", "resolve", "undo", "say_fixed")


def faults_in(text):
    return {int(number) for number in _FAULT.findall(text)}


@dataclass
class Fix:
    fault: int
    path: str
    line: str
    now: str | None
    """What stands in its place. None if a note in another file fixed it."""


class Simulation:
    def __init__(self, site, model, seed):
        self.site, self.host, self.model, self.pick = site, site.host, model, random.Random(seed)
        self.tally, self.history = Counter(), []
        self._serial, self._number, self._steps = 0, 0, 0
        self._excused, self._is_honest, self._is_down = set(), False, False
        self._just_resolved = set()
        self._fates, self._severities, self.raised_twice = [], {}, set()
        model.reply = self._review
        model.on("earlier", self._follow_up)

    async def run(self, steps):
        """A step is one event. Up to three come between two polls, and the checks follow each such burst."""
        while (left := steps - self.tally["steps"]) > 0:
            if not self._number or self._steps > 20:
                await self._next_pull()
            self._steps += 1
            for name in self.pick.choices(_PUSHES + _OTHERS, k=min(self.pick.randint(1, 3), left)):
                self.history.append(name)
                self.tally.update([name, "steps"])
                await getattr(self, name)()
            await self._settle()
            if self._is_down and self.pick.random() < 0.5:
                await self._recover()
            await self._check()

    # The model.

    def _review(self, request):
        """It reports a fault that is new to it. One that it has reported it may reword, or pass over."""
        known = {n for fate in self._fates if fate.state == "open" for n in faults_in(fate.finding.quote)}
        claims = []
        for path, number, code in shown_lines(request):
            for fault in faults_in(code) if "risky" in code else ():
                severity, words = self.pick.choice(WORDINGS) if fault in known else WORDINGS[0]
                is_silent = fault in known and self.pick.random() < 0.5
                if fault in self._planted() and not is_silent:
                    said = {
                        "kind": "bug",
                        "severity": severity,
                        "message": words.format(f"`risky_{fault}()`"),
                    }
                    claims.append(claim(path, number, code, **said))
        return {"findings": claims}

    def _follow_up(self, request):
        """It tells the truth, says nothing, or calls a finding fixed by a line that is no fix."""
        asked, answers = question_in(request), []
        for key, text in asked.findings.items():
            [fault], mood = faults_in(text), 0 if self._is_honest else self.pick.random()
            fixes = (f"safe_{fault}(", f"noted {fault}.", f"risky_{fault}(")
            shown = [(p, code) for word in fixes for p, _, code in asked.changes if word in code]
            if mood < 0.6:
                is_gone = shown and fault not in self._at_head()
                answers.append(answer(key, "fixed", *shown[0]) if is_gone else answer(key, "still_there"))
            elif mood < 0.8:
                answers.append(answer(key, "fixed", FILES[0], self.pick.choice(["made_up()", "# tidied"])))
        return {"earlier": answers}

    # What is true.

    @property
    def _pull(self):
        return self.host.pull(REPO, self._number)

    def _at_head(self, sha=None):
        head = self._pull.version(sha).after if sha else self._pull.change.after
        noted = {int(number) for number in re.findall(r"noted (\d+)\.", head[NOTES])}
        return faults_in("".join(head.values())) - noted

    def _planted(self):
        """The faults at the head that the pull request itself would bring."""
        return self._at_head() - faults_in("".join(self._pull.change.before.values()))

    async def _check(self):
        comments = [comment.body for comment in self.site.ours(self._number)]
        marks = Counter(re.findall(r"<!--.*?-->", "\n".join(comments)))
        self._expect(max(marks.values(), default=1) == 1, "a comment was posted twice")
        if self._is_down:
            return
        status = self.host.status(REPO, self._pull.change.sha)
        self._expect(status and status["state"] not in ("pending", "running"), "the head has no verdict")
        rejected = {n for fate in self._fates if fate.rejection for n in faults_in(fate.finding.quote)}
        # A Resolve that comes with a push is of the finding as that push has left it.
        resolved = (fate.finding for fate in self._fates if fate.finding.lead in self._just_resolved)
        self._excused |= {fault for finding in resolved for fault in faults_in(finding.quote)}
        self._just_resolved.clear()
        self._expect(rejected <= self._excused, "a finding was dismissed by nobody")
        if self._planted() - rejected:
            self._expect(status["state"] != "success", "a fault is under a passing status")
            self.tally["checks with a fault"] += 1
        elif status["state"] == "success":
            self.tally["checks that passed"] += 1
        live = Counter()
        raised = {n for fate in self._fates if fate.state != "fixed" for n in faults_in(fate.finding.quote)}
        for fate in self._fates:
            [fault] = faults_in(fate.finding.quote)
            if fate.in_code == "fixed":
                self._expect(fault not in self._at_head(fate.closing.sha), f"{fate.finding.id} was not fixed")
                # A fault that comes back as other code may be a new finding.
                self._expect(fault not in self._planted() - raised, f"{fate.finding.id} is back, and fixed")
            if fate.state == "open":
                live[fault] += 1
                severity = self._severities.setdefault(fate.finding.number, fate.finding.severity)
                self._expect(rank(fate.finding.severity) >= rank(severity), f"{fate.finding.id} was lowered")
                is_listed = wording.line(fate.finding.where) in self.site.summary(self._number)
                self._expect(is_listed, f"{fate.finding.id} cannot be read")
        # Lines here differ by a digit, so a fault that is rewritten and moved can be taken for a new one.
        self.raised_twice |= {fault for fault, times in live.items() if times > 1}

    def _expect(self, holds, otherwise):
        states = [(f.finding.id, f.state, f.finding.where, f.finding.quote) for f in self._fates]
        assert holds, f"{otherwise}: #{self._number} after {self.history[-8:]}, with {states}"

    async def _settle(self):
        await self._read()
        await self.site.settle()
        await self._read()

    async def _read(self):
        def read(db):
            row = db.get(PullRow, f"{self.host.name}:{self._label}")
            return fates.of_subject(db, row.subject) if row and row.subject else []

        self._fates = await self.site.office.ledger.read(read)

    async def _recover(self):
        self.host.outage, self._is_down = None, False
        self.host.accept_token()
        self.site.office.clock.advance(20 * 60)
        await self._settle()

    # What people do.

    async def _next_pull(self):
        if self._number:
            await self._recover()
            self.host.merge(REPO, self._number)
            await self._settle()
            self.tally.update(f"{fate.state} at the merge" for fate in self._fates)
        tree = {path: "".join(f"{path[4]}{n} = step({n})\n" for n in range(40)) for path in FILES}
        self.host.set_files(REPO, tree | {NOTES: "Notes\n"})
        self._number, self._steps, self._fixes, self._given = self._number + 1, 0, [], []
        self._label, self._fates = self.site.label(self._number), []
        # It is stacked on a branch with a fault of its own, which a retarget brings into the change.
        self._parent = f"parent-{self._number}"
        self.host.commit_to(REPO, self._parent, {FILES[0]: self._insert(tree[FILES[0]], self._new_fault())})
        self.host.open_pull(REPO, self._number, {f"app/new{self._number}.py": "a = 1\n"}, base=self._parent)

    def _new_fault(self):
        self._serial += 1
        self.tally["faults"] += 1
        n = self._serial
        return self.pick.choice([f"paid = risky_{n}(order)"] * 2 + [f"total = eval(code_{n})"])

    def _insert(self, text, line):
        lines = text.splitlines()
        lines.insert(self.pick.randint(0, len(lines)), line)
        return "\n".join(lines) + "\n"

    def _edit(self, path, old, new):
        text = self._pull.change.after[path].replace(f"{old}\n", new and f"{new}\n")
        self.host.push(REPO, self._number, {path: text}, force=self.pick.random() < 0.2)

    def _some_fault(self):
        planted, head = self._planted(), self._pull.change.after
        lines = [
            (p, line) for p, text in head.items() for line in text.split("\n") if faults_in(line) & planted
        ]
        return self.pick.choice(lines) if lines else (None, None)

    async def plant(self):
        path = self.pick.choice(FILES)
        self.host.push(
            REPO, self._number, {path: self._insert(self._pull.change.after[path], self._new_fault())}
        )

    async def fix(self):
        path, line = self._some_fault()
        if not line:
            return
        [fault] = faults_in(line)
        now = self.pick.choice([f"paid = safe_{fault}(order)", "", *([None] if "risky" in line else [])])
        if now is None:
            self._edit(NOTES, "Notes", f"Notes\nnoted {fault}.")
        else:
            self._edit(path, line, now)
        self._fixes.append(Fix(fault, path, line, now))

    async def unfix(self):
        if not self._fixes:
            return
        fix = self._fixes.pop(self.pick.randrange(len(self._fixes)))
        if fix.now is None:
            self._edit(NOTES, f"noted {fix.fault}.", "")
        elif fix.now:
            self._edit(fix.path, fix.now, fix.line)
        elif fix.fault not in self._at_head():
            self.host.push(
                REPO, self._number, {fix.path: self._insert(self._pull.change.after[fix.path], fix.line)}
            )

    async def reword(self):
        path, line = self._some_fault()
        if line:
            self._edit(
                path, line, f"new_{line}" if not line.startswith("new_") else line.removeprefix("new_")
            )

    async def move(self):
        path, line = self._some_fault()
        if line:
            self._edit(path, line, "")
            path = self.pick.choice(FILES)
            self.host.push(REPO, self._number, {path: self._insert(self._pull.change.after[path], line)})

    async def tidy(self):
        path, line = self._some_fault()
        self._edit(*((path, line, f"# tidied\n{line}") if line else (NOTES, "Notes", "Notes\nMore.")))

    def _move_the_base(self):
        known, base, path = self.host.repo(REPO), self._pull.base, self.pick.choice(FILES)
        tree = known.git.trees[known.tip(base)]
        if base != self._parent and self.pick.random() < 0.5:
            # The parent is merged as a squash.
            self.host.commit_to(REPO, base, {FILES[0]: known.git.trees[known.tip(self._parent)][FILES[0]]})
        else:
            self.host.commit_to(REPO, base, {path: self._insert(tree[path], "# from the base")})

    async def rebase(self):
        self._move_the_base()
        self.host.rebase(REPO, self._number)

    async def merge_base(self):
        self._move_the_base()
        self.host.merge_base_in(REPO, self._number)

    async def retarget(self):
        self.host.retarget(REPO, self._number, "main" if self._pull.base == self._parent else self._parent)

    async def outage(self):
        match self.pick.choice(["forge", "token", "model", "git", "lost reply"]):
            case "forge":
                self.host.outage = 503
            case "token":
                self.host.refuse_token()
            case "model":
                self.model.fail_next(401)
            case "git":
                self.host.fail_next(502, path=".git/", times=2)
            case _:
                self.host.fail_next(502, method="POST", handled=True)
        self._is_down = True

    def _some_finding(self):
        unfixed = [fate.finding for fate in self._fates if fate.state == "open"]
        finding = self.pick.choice(unfixed) if unfixed else None
        group = (fate.finding for fate in self._fates if finding and fate.finding.lead == finding.lead)
        self._excused |= {fault for each in group for fault in faults_in(each.quote)}
        return finding

    async def reject(self):
        if finding := self._some_finding():
            await self.site.office.reject(finding, "false_positive")
            self._given.append(finding)

    async def resolve(self):
        finding = self._some_finding()
        for comment in self.site.inline(self._number) if finding else ():
            if f"F{finding.lead}," in comment.body:
                self.host.resolve(comment, by=None if comment.resolved_by else "grace")
                self._just_resolved.add(finding.lead)
                self.site.office.clock.advance(20 * 60)

    async def undo(self):
        if self._given:
            finding = self._given.pop()
            self._given = [other for other in self._given if other.id != finding.id]
            await feedback.undo(self.site.office.caller(), finding.id)

    async def say_fixed(self):
        """With a model that answers, whatever is gone from the head is closed."""
        await self._recover()
        self._is_honest = True
        await self.site.say("@precedent fixed", number=self._number)
        await self._recover()
        self._is_honest = False
        for fate in (fate for fate in self._fates if fate.state == "open"):
            self._expect(
                faults_in(fate.finding.quote) <= self._at_head(), f"{fate.finding.id} is gone, and open"
            )
