"""How many plainly worded rules become a check with no model: `python -m benchmarks.plain_rules`.

A model wrote and labelled plain_rules.json without seeing the code. Never mend a miss by matching its words.
A rule with no `bad` code must get no check.
"""

import json
from pathlib import Path

from benchmarks.rig import show
from bot.checks.by_name.derive import ban_of, bannable, derive_check
from bot.checks.taught import matches_code


def flagged(case, rule):
    check = derive_check(rule, case["language"])
    return [code for code in case["bad"] + case["good"] if check and matches_code(check, code)]


def main():
    cases = json.loads(Path(__file__).with_suffix(".json").read_text())
    plain = [case for case in cases if case["bad"]]
    missed = [case for case in plain if flagged(case, case["rule"]) != case["bad"]]
    asked = [
        case
        for case in missed
        if not derive_check(case["rule"], case["language"])
        and any(flagged(case, ban_of(name)) == case["bad"] for name in bannable(case["rule"]))
    ]
    wrong = [case for case in cases if set(flagged(case, case["rule"])) & set(case["good"])]
    for label, listed in (("missed", missed), ("false hit", wrong)):
        for case in listed:
            print(f"{label}: {case['rule']}")
    enforced = len(plain) - len(missed)
    figure = f"{enforced} of {len(plain)}, and {len(asked)} more once a person picks the name"
    show("rules enforced", figure, "80%", enforced >= 0.8 * len(plain))
    show(f"rules with a false hit, of {len(cases)}", str(len(wrong)), "0", not wrong)


if __name__ == "__main__":
    main()
