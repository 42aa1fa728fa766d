import pytest

from bot.checks.languages import LANGUAGES
from bot.checks.taught import matches_code, taught_matches, validate
from bot.checks.types import Check
from bot.errors import Refused
from tests.checks.hunks import added, changed

REFUND = Check("typescript", "recordRefund($$$)", "connectedAccount")
BARE_WRITE = Check("typescript", "db.$TABLE.$METHOD($$$);")
UNAWAITED_WRITE = Check("typescript", "db.$T.$M($$$)", "await")


def lines(check, hunk, **options):
    file = changed(check.language, hunk, **options)
    return [match.line.number for _, match in taught_matches(file, {"M1": check})]


def test_each_call_without_the_excuse_is_flagged_also_across_lines():
    hunk = """
+    await recordRefund(charge);
+    await recordRefund(charge, { connectedAccount: event.account });
+    await recordRefund(charge, {
+      amount,
+    });
+    await recordRefund(charge, {
+      connectedAccount: event.account,
+    });
+    // recordRefund(charge)
   }
"""
    assert lines(REFUND, hunk) == [40, 42]


def test_a_call_counts_when_only_an_inner_line_was_added():
    assert lines(REFUND, " recordRefund({\n-  connectedAccount,\n+  amount,\n });") == [41]


def test_an_untouched_call_is_left_alone():
    assert lines(REFUND, " recordRefund(charge);\n+done();") == []


def test_a_call_that_the_hunk_cuts_off_may_hold_the_excuse():
    hunk = "+  recordRefund(charge, {\n     amount,"
    assert lines(REFUND, hunk) == []
    assert lines(Check("typescript", "recordRefund($$$)"), hunk) == [40]


def test_the_excuse_may_be_spaced_and_wrapped_differently():
    check = Check("typescript", "recordRefund($$$)", "connectedAccount: event.account")
    assert not matches_code(check, "recordRefund({ connectedAccount:\n    event.account })")
    assert matches_code(check, "recordRefund({ connectedAccount: platform })")


@pytest.mark.parametrize("check", [BARE_WRITE, UNAWAITED_WRITE])
@pytest.mark.parametrize(
    ("code", "fires"),
    [
        ("db.refunds.insert(row);", True),
        ("db.refunds.insert(row)", True),
        ("db.refunds.update({\n  id,\n});", True),
        ("await queue(async () => { db.refunds.insert(row); });", True),
        ("await db.refunds.insert(row);", False),
        ("const saved = await db.refunds.insert(row);", False),
        ("await db.refunds.insert(row).returning();", False),
        ("await Promise.all([db.refunds.insert(row), db.audit.insert(row)]);", False),
    ],
)
def test_awaiting_database_writes_can_be_taught_in_two_ways(check, code, fires):
    validate(check)
    assert matches_code(check, code) is fires


@pytest.mark.parametrize("code", ["return db.refunds.insert(row);", "const write = db.refunds.insert(row);"])
def test_a_statement_pattern_passes_a_call_whose_result_is_used(code):
    assert not matches_code(BARE_WRITE, code)


def test_an_await_of_another_call_excuses_nothing():
    assert matches_code(UNAWAITED_WRITE, "await log(db.refunds.insert(row));")


CALLS = {
    "bash": ("curl $$$", "curl -s localhost"),
    "c": ("strcpy($$$)", "  strcpy(to, from);"),
    "cpp": ("std::strcpy($A, $B)", "  std::strcpy(to, from);"),
    "csharp": ("Console.WriteLine($$$)", "  Console.WriteLine(user);"),
    "css": ("color: $VALUE;", "a {\n  color: red;\n}"),
    "dart": ("debugPrint($$$)", "  debugPrint(user);"),
    "elixir": ("IO.inspect($$$)", "  IO.inspect(user)"),
    "go": ("fmt.Println($$$)", "\tfmt.Println(user)"),
    "haskell": ("unsafePerformIO $A", "x = unsafePerformIO launch"),
    "hcl": ('acl = "public-read"', '  acl = "public-read"\n}'),
    "html": ("<marquee>$$$</marquee>", "<p><marquee>Sale</marquee></p>"),
    "java": ("Thread.sleep($$$)", "  Thread.sleep(100);"),
    "javascript": ("alert($$$)", "  alert(user);"),
    "json": ('"private": false', '{\n  "private": false\n}'),
    "kotlin": ("println($$$)", "  println(user)"),
    "lua": ("loadstring($$$)", "  loadstring(code)"),
    "markdown": ("# Draft", "# Draft\n\nText."),
    "nix": ("builtins.trace $A", "{ a = builtins.trace b; }"),
    "php": ("var_dump($$$)", "  var_dump($user);"),
    "python": ("time.sleep($$$)", "  time.sleep(1)"),
    "ruby": ("binding.pry", "  binding.pry\nend"),
    "rust": ("$A.unwrap()", "  let user = find(id).unwrap();"),
    "scala": ("println($$$)", "  println(user)"),
    "solidity": ("selfdestruct($$$)", "  selfdestruct(owner);"),
    "swift": ("print($$$)", "  print(user)"),
    "typescript": ("$A as any", "  const user = row as any;"),
    "yaml": ("privileged: true", "  privileged: true"),
    "zig": ("std.debug.print($$$)", '  std.debug.print("a", .{});'),
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_simple_pattern_works_in_every_language(language):
    pattern, code = CALLS[language]
    check = Check(language, pattern)
    validate(check)
    assert len(taught_matches(added(language, code), {"M1": check})) == 1
    assert not matches_code(check, "other(thing)")


@pytest.mark.parametrize(
    ("language", "pattern", "code"),
    [
        ("go", "fmt.Println($A)", "fmt.Println(user)"),
        ("go", "panic($$$)", "if err != nil {\n\tpanic(err)\n}"),
        ("go", "$A, _ := $F($$$)", "user, _ := load(id)"),
        ("java", "new Date()", "Date now = new Date();"),
        ("java", "$E.printStackTrace();", "try { go(); } catch (Exception e) { e.printStackTrace(); }"),
        ("python", "from $M import *", "from os import *"),
        ("python", "assert $A", "assert user"),
        ("python", "db.save($$$);", "db.save(user)"),
        ("typescript", "<img $$$ />", "const logo = <img src={url} />;"),
        ("typescript", "throw new Error($$$);", "throw new Error('no')"),
        ("javascript", "$A == $B", "if (a == b) go();"),
        ("shell", "sudo $$$", "sudo make install"),
        ("terraform", "encrypted = false", "encrypted = false"),
        ("TS", "recordRefund($$$)", "recordRefund()"),
    ],
)
def test_patterns_of_other_shapes_and_other_names_for_a_language_work(language, pattern, code):
    validate(Check(language, pattern))
    assert matches_code(Check(language, pattern), code)


@pytest.mark.parametrize(
    ("check", "reason"),
    [
        (Check("cobol", "PERFORM $A"), "cannot read the language"),
        (Check("sql", "DROP TABLE $A"), "cannot read the language"),
        (Check("python", ""), "names nothing"),
        (Check("python", "$A"), "names nothing"),
        (Check("typescript", "$$$;"), "names nothing"),
        (Check("typescript", "$F($$$)"), "names nothing"),
        (Check("typescript", "recordRefund($$$"), "not one complete"),
        (Check("typescript", "first(); second();"), "not one complete"),
        (Check("python", "never call print here"), "not one complete"),
        (Check("python", "print('a)"), "not one complete"),
        (Check("go", "fmt.Println($$$"), "not one complete"),
        (Check("java", "foo(("), "not one complete"),
        (Check("python", "f(" * 2000), "over 2000 characters"),
        (Check("python", "print($$$)", "print"), "excuse every match"),
    ],
)
def test_a_bad_check_is_refused_with_the_reason_and_harms_no_review(check, reason, capfd):
    with pytest.raises(Refused, match=reason):
        validate(check)
    checks = {"bad": check, "good": Check("python", "print($$$)")}
    assert [key for key, _ in taught_matches(added("python", "print(a)"), checks)] == ["good"]
    assert capfd.readouterr().err == ""


def test_a_check_runs_only_on_its_own_language():
    assert taught_matches(added("javascript", "recordRefund(a);"), {"M1": REFUND}) == []
    assert taught_matches(added(None, "recordRefund(a);"), {"M1": REFUND}) == []
    assert lines(REFUND, "+<a onClick={() => recordRefund(a)} />", path="a.tsx") == [40]
