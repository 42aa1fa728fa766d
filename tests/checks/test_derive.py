import json
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.checks.by_name.derive import banned_names, derive_check, derive_checks
from bot.checks.by_name.mentions import code_names
from bot.checks.taught import matches_code, matches_in_text, taught_matches, validate
from bot.checks.types import Check
from bot.errors import Refused
from tests.checks.hunks import added, changed
from tests.outside import shared

# The language, the rule, code that breaks it, code that does not.
RULES = [
    ("python", "we don't use datetime.utcnow() any more, use datetime.now(UTC)",
     ["datetime.utcnow()", "datetime.datetime.utcnow()", "import datetime as dt\ndt.datetime.utcnow()",
      "Field(default_factory=datetime.utcnow)", "datetime.utcnow()  # not datetime.now(UTC)"],
     ["datetime.now(UTC)", "arrow.utcnow()", "# datetime.utcnow()", "a = 'datetime.utcnow()'"]),
    ("python", "Don't call client.send() directly; go through `outbox.queue()`",
     ["self.client.send(a)", "self._client.send(a)", "(client\n  .send(a))"],
     ["outbox.queue(a)", "sock.send(a)"]),
    ("python", "Use asyncio.sleep instead of time.sleep",
     ["time.sleep(1)", "from time import sleep as nap\nnap(1)", "from time import *\nsleep(1)"],
     ["from asyncio import sleep\nawait sleep(1)", "import time\nawait asyncio.sleep(1)"]),
    ("python", "Replace sleep() with asyncio.sleep()", ["sleep(1)"],
     ["asyncio.sleep(1)", "def sleep(n): pass"]),
    ("python", "Use datetime.now(UTC), not datetime.now()", ["datetime.now()"], ["datetime.now(UTC)"]),
    ("python", "Never call datetime.now() without a timezone", ["datetime.now()"], ["datetime.now(UTC)"]),
    ("python", "os.tmpnam is unsafe. Use tempfile.mkstemp", ["os.tmpnam()"], ["tempfile.mkstemp()"]),
    ("python", "Use httpx for HTTP calls, not requests", ["import requests"], ["import httpx"]),
    ("python", "Never use eval or exec", ["eval(a)", "exec(a)"], ["model.eval()", "ast.literal_eval(a)"]),
    ("python", "No print statements in library code", ["print(a)"], ["console.print(a)", "print_all(a)"]),
    ("python", "Don't use random.choice; use secrets.choice", ["random.choice(a)"], ["np.random.choice(a)"]),
    ("python", "Use httpx instead of requests", ["import requests", "from requests.auth import A"],
     ["import httpx", "from .requests import a", "requests = []\nrequests.append(1)",
     "import requests_mock"]),
    ("python", "Prefer pathlib over os.path", ["os.path.join(a)", "from os import path\npath.join(a)"],
     ["os.getcwd()", "url.path"]),
    ("python", "Always pass a timeout to requests.get and requests.post",
     ["requests.get(u)", "requests.post(\n  u,  # timeout later\n)", "requests.post(u, json={'timeout': 1})"],
     ["requests.get(u, timeout=3)", "requests.get(u, **options)"]),
    ("python", "open() must be called with an explicit encoding", ["open(p)"],
     ["open(p, encoding='a')", "a.open()"]),
    ("python", "subprocess.run calls need `check=True`", ["subprocess.run(a, check=False)"],
     ["subprocess.run(a, check = True)"]),
    ("python", "Never pass shell=True to subprocess.run", ["subprocess.run(a, shell=True)"],
     ["subprocess.run(a)"]),
    ("python", "Don't import Optional from typing", ["from typing import Optional"],
     ["from typing import Any"]),
    ("python", "No time.sleep in async functions", ["async def f():\n  time.sleep(1)"],
     ["def f():\n  time.sleep(1)"]),
    ("typescript", "please flag any use of moment.js, we're on date-fns",
     ["import m from 'moment';", "const m = require('moment');", "await import('moment/locale/fr');"],
     ["import a from './moment';", "import a from 'moment-range';", "const moment = 1;"]),
    ("typescript", "Don't import `lodash`, use `lodash/fp`", ["import { a } from 'lodash';"],
     ["import a from 'lodash/fp';", "import { a } from 'lodash/fp';"]),
    ("typescript", "Every recordRefund call needs a connectedAccount",
     ["await this.recordRefund<A>(a, { b });"],
     ["recordRefund(a, { connectedAccount });", "recordRefund(a, options);", "function recordRefund(a) {}"]),
    ("javascript", "fs.readFileSync is banned",
     ["require('fs').readFileSync(a)", "const { readFileSync: r } = require('node:fs');\nr(a)"],
     ["fs.readFile(a)"]),
    ("javascript", "Never use console.*", ["console.warn(a)"], ["logger.warn(a)"]),
    ("javascript", "Avoid innerHTML. Use textContent.", ["a.innerHTML = b"], ["a.textContent = 'innerHTML'"]),
    ("go", "Don't use log.Printf, use slog", ['log.Printf("a")', "// Says so.\nlog.Printf(a)"],
     ["s.log.Printf(a)"]),
    ("go", "Never import github.com/pkg/errors", ['import "github.com/pkg/errors"'], ['import "errors"']),
    ("go", "ioutil is deprecated; use io or os", ['import "io/ioutil"', "b, _ := ioutil.ReadAll(r)"],
     ["io.ReadAll(r)"]),
    ("java", "Don't use e.printStackTrace(), log it", ["e.printStackTrace();", "ex.printStackTrace();"],
     ["log.e(e);"]),
    ("java", "Use java.time instead of java.util.Date", ["import java.util.Date;"],
     ["import java.sql.Date;"]),
    ("java", "No @Autowired", ["class A { @Autowired B b; }"], ["class A { @Inject B b; }"]),
    ("ruby", "Use Time.current, not Time.now", ["a = Time.now", "Time.now.utc"],
     ["Time.current", "# Time.now"]),
    ("ruby", "Never commit puts", ["puts a", "puts(a)"], ["io.puts a", "a = :puts"]),
    ("rust", "No .unwrap() in production code", ["let a = b().unwrap();", 'f!("{}", a.unwrap());'],
     ["a.unwrap_or(1);"]),
    ("rust", "Use tracing::info! rather than println!", ['println!("a");'], ['tracing::info!("a");']),
    ("rust", "Never call std::env::var", ["env::var(a);", "use std::env::{var, args};\nvar(a);"],
     ["b.var(a);"]),
    ("csharp", "Use DateTime.UtcNow instead of DateTime.Now", ["var a = System.DateTime.Now;"],
     ["var a = DateTime.UtcNow;"]),
    ("csharp", "Always pass a CancellationToken to SaveChangesAsync", ["await db.SaveChangesAsync();"],
     ["await db.SaveChangesAsync(ct);", "await db.SaveChangesAsync(cancellationToken);"]),
    ("kotlin", "Don't use GlobalScope.launch", ["GlobalScope.launch { a() }"], ["scope.launch { a() }"]),
    ("php", "Never use exec() or var_dump()", ["exec($a);", "$b = 'a' . \\exec($a);"], ["$pdo->exec($a);"]),
    ("c", "Use snprintf instead of sprintf", ["n = sprintf(a, b);"],
     ["snprintf(a, 1, b);", "int sprintf(char *a);"]),
    ("cpp", "Don't use std::rand()", ["int a = std::rand();"], ["int a = gen.rand();"]),
    ("swift", "Don't use NSLog", ['NSLog("a")'], ['logger.log("NSLog")']),
    ("scala", "Never call Await.result", ["Await.result(a, b)"], ["a.result"]),
    ("shell", "Never use `eval`", ['eval "$a"'], ["echo eval"]),
    ("elixir", "No IO.inspect", ["a |> IO.inspect()", "IO.inspect a"], ["inspect(a)"]),
    ("lua", "Never call os.execute", ["os.execute(a)"], ["db:execute(a)"]),
    ("dart", "Use debugPrint instead of print", ["print(a);"], ["debugPrint(a);"]),
    ("solidity", "Never use tx.origin", ["require(tx.origin == a);"], ["require(msg.sender == a);"]),
    ("terraform", "Don't use timestamp()", ["a = timestamp()"], ['timestamp = "a"']),
    ("haskell", "Never use unsafePerformIO", ["a = unsafePerformIO b"], ["a = b"]),
    ("python", "open() must be called with encoding=", ["open(a)"], ["open(a, encoding=b)"]),
    ("python", "pytz → zoneinfo", ["import pytz"], ["import zoneinfo"]),
    ("python", "os.mkdir should be os.makedirs", ["os.mkdir(a)"], ["os.makedirs(a)"]),
    ("python", "ast.dump prints too much. Use ast.unparse", ["ast.dump(a)"], ["ast.unparse(a)"]),
    ("python", "db.raw() skips the hooks, write select() instead", ["db.raw(a)"], ["select(a)"]),
    ("python", "`old_send()` loses mail, so don't call it", ["old_send(a)"], ["send(a)"]),
    ("python", "No one should be using json.load; json.loads only", ["json.load(a)"], ["json.loads(a)"]),
    ("zig", "No std.debug.print", ['std.debug.print("a", .{});'], ['out.print("a", .{});']),
    ("nix", "Don't use builtins.trace", ["{ a = builtins.trace b c; }"], ["{ a = b; }"]),
]  # fmt: skip


@pytest.mark.parametrize(("language", "rule", "bad", "good"), RULES, ids=[row[1] for row in RULES])
def test_a_rule_that_names_its_subject_is_enforced_in_the_forms_that_people_write(language, rule, bad, good):
    check = derive_check(rule, language)
    validate(check)
    assert [code for code in bad + good if matches_code(check, code)] == bad, check


def test_the_sample_rules_are_enforced():
    for case in json.loads(shared("data/talk.json").read_text())["rules_that_can_be_checks_with_no_model"]:
        check = derive_check(case["rule"], case["language"])
        assert (matches_code(check, case["bad"]), matches_code(check, case["good"])) == (True, False)


@pytest.mark.parametrize(
    "rule",
    [
        "Handlers shouldn't talk to the ORM directly",
        "every Stripe call needs an idempotency_key",
        "Prefer composition over inheritance",
        "Don't use magic numbers",
        "Avoid unused imports",
        "Never log `password`",
        "Don't call `save()` in a loop",
        "In migrations, never call `save()`",
        "Never use `pickle.loads` on untrusted data",
        "Don't use print() unless it is a script",
        "Never call `commit()` without holding the lock",
        "Always use `get_user()` to load users",
        "Don't remove `legacy_id`",
        "Never edit settings.py",
        "Never use pickle.loads for anything external",
        "`DEBUG` must be `False`",
        "save() commits the transaction, so use atomic()",
        "cache.get() can be stale, so use cache.refresh() first",
        "Data flows `api` -> `service` -> `repo`",
        "Vendor it, don't import it",
        "Don't use `assert`",
        "",
    ],
)
def test_a_vague_or_conditional_rule_gets_no_check(rule):
    assert derive_check(rule, "python") is None


@pytest.mark.parametrize(
    ("rule", "language"),
    [
        ("Don't use time.sleep()", "python"),
        ("Don't use time.Sleep()", "go"),
        ("Never import moment", "javascript"),
        ("No System.out.println", "java"),
        ("No dbg! calls", "rust"),
        ("In Kotlin, never use runBlocking", "kotlin"),
        ("Never call legacy_send()", None),
    ],
)
def test_the_language_is_inferred_only_where_the_rule_tells_it(rule, language):
    check = derive_check(rule, None)
    assert (check and check.language) == language


def test_a_repository_gets_a_check_for_each_language_that_the_rule_fits():
    languages = ["typescript", "javascript", "python", "yaml", "sql"]
    assert [each.language for each in derive_checks("Never call sendNow()", languages)] == [
        "typescript",
        "python",
    ]
    assert [each.language for each in derive_checks("No time.sleep()", languages)] == ["python"]


def test_a_check_by_name_covers_javascript_and_typescript_alike():
    checks = {"M1": derive_check("Never import moment", None)}
    assert taught_matches(added("typescript", "import m from 'moment';"), checks)


def test_a_rule_about_tests_leaves_other_files_alone():
    checks = {"M1": derive_check("No time.sleep() in tests", "python")}
    assert matches_in_text(checks, "tests/test_a.py", "python", "time.sleep(1)") == {"M1": [1]}
    assert matches_in_text(checks, "app/a.py", "python", "time.sleep(1)") == {}


def test_a_call_that_the_hunk_cuts_off_may_still_have_its_argument():
    checks = {"M1": derive_check("requests.get needs a timeout", "python")}
    assert taught_matches(changed("python", "+requests.get(\n+    url,"), checks) == []


def test_a_check_survives_storage_and_an_old_one_keeps_its_meaning():
    check = derive_check("Don't use datetime.utcnow(), use datetime.now(UTC)", "python")
    assert check.pattern == "datetime.utcnow($$$)"
    assert Check(**json.loads(json.dumps(asdict(check)))) == check
    old = Check(language="python", pattern="datetime.utcnow($$$)", unless=None)
    assert not matches_code(old, "datetime.datetime.utcnow()")


@pytest.mark.parametrize("pattern", ["", "$_($$$)", "a b", "import ."])
def test_a_pattern_by_name_that_names_nothing_is_refused(pattern):
    with pytest.raises(Refused, match="not a name"):
        validate(Check("python", pattern, by_name=True))


def test_the_audit_can_tell_banned_names_from_those_that_should_exist():
    rule = "In `billing/`, use `queue_letter()` instead of `mailer.send_now`, e.g. in tasks.py"
    assert code_names(rule) == ["queue_letter", "mailer.send_now"]
    assert banned_names(rule) == ["mailer.send_now"]
    assert banned_names("Don't call `save_all()` in a loop") == ["save_all"]
    assert banned_names("Every `charge()` call needs a `key`") == []


PIECES = [
    *" `().,:<>/!@$*\n\ud800",
    "never use ",
    " instead of ",
    " needs ",
    "import ",
    "a.b",
    "<9>",
    " or ",
    "x_y",
]


@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_text_gives_a_check_that_runs_or_none(text):
    check = derive_check(f"never use {text}", "python")
    assert check is None or not matches_code(check, "other(thing)")
