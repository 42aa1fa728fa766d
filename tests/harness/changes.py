"""Small diffs, and scripted model replies about them."""

import difflib
import re

RULES = [
    "Store money as integer cents.",
    "Timestamps are kept in UTC.",
    "Every HTTP call has a timeout.",
    "Migrations must be reversible.",
    "Tests never sleep.",
    "React components are functions.",
    "Feature flags expire after two releases.",
    "Docker images are pinned by digest.",
    "Emails are sent from a queue.",
    "CSS uses design tokens.",
    "Thumbnails are made lazily.",
    "Changelogs list breaking changes first.",
]


def added(path, *lines):
    body = "".join(f"+{line}\n" for line in lines)
    return (
        f"diff --git a/{path} b/{path}\nnew file mode 100644\n--- "
        f"/dev/null\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n{body}"
    )


def changed(path, before, after):
    lines = difflib.unified_diff(before, after, f"a/{path}", f"b/{path}", lineterm="")
    return "\n".join([f"diff --git a/{path} b/{path}", *lines, ""])


def deleted(path):
    return (
        f"diff --git a/{path} b/{path}\ndeleted file mode "
        f"100644\n--- a/{path}\n+++ /dev/null\n@@ -1 +0,0 @@\n-x = 1\n"
    )


def printing(path="app/users.py", name="user"):
    return added(path, f"def show_{name}({name}):", f"    print({name})")


def evaluating(path="app/sums.py"):
    return added(path, "def total(formula):", "    return eval(formula)")


def filler(count, tag="value"):
    return [f"{tag}_{n} = compute_{tag}(source_{n}, limit={n})" for n in range(count)]


def claim(path, line, quote, **fields):
    usual = {
        "kind": "naming",
        "severity": "low",
        "message": "This name says little.",
        "suggestion": None,
        "lesson": None,
        "memory_ids": [],
    }
    return {"path": path, "line": line, "quote": quote} | usual | fields


def saying(*claims):
    return lambda request: {"findings": list(claims)}


def prompt_of(request):
    return request["messages"][-1]["content"]


def shown_lines(request):
    """The (path, number, code) of each added line that a request shows the model."""
    path = None
    for line in prompt_of(request).split("\n"):
        if heading := re.match(r'FILE "(.*?)"', line):
            path = heading[1]
        elif numbered := re.match(r"(\d+) \+ (.*)", line):
            yield path, int(numbered[1]), numbered[2]


def flagging(word, **fields):
    """A model that reports each added line that it is shown with this word in it."""
    return lambda request: {
        "findings": [claim(*line, **fields) for line in shown_lines(request) if word in line[2]]
    }
