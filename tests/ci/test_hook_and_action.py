"""The hook through the real pre-commit, and the CI jobs as scripts, on a real light install."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml

from tests.harness.processes import environment
from tests.outside import ROOT
from tests.repos.scratch import Scratch, plain_env

EVAL = "def total(formula):\n    return eval(formula)\n"
FILE = ".precedent/memory.jsonl"
NO_FLOATS = {"id": "M7", "text": "Use Decimal.", "check": {"language": "python", "pattern": "float($X)"}}


@pytest.fixture(scope="session")
def light_venv(tmp_path_factory):
    return tmp_path_factory.mktemp("light")


@pytest.fixture
def shell(repo, tmp_path, light_venv):
    """Runs a command in the clone, on a machine with no search server."""
    own = {
        "PRECEDENT_HOME": str(tmp_path / "home"),
        "PRECEDENT_LIGHT_VENV": str(light_venv),
        "PRE_COMMIT_HOME": str(tmp_path / "pre-commit"),
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),  # noqa: PTH120
    }
    usual = {name: value for name, value in environment({}).items() if name in plain_env()} | own
    usual |= {"GIT_CONFIG_GLOBAL": os.devnull, "PYTHONPATH": ""}

    def run(*command, **env):
        done = subprocess.run(command, cwd=repo.folder, env=usual | env, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    return run


def published(folder):
    """This checkout, with what is not committed yet, as a repository that others can name."""
    for name in ("bot", "packaging"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    names = ("pyproject.toml", ".pre-commit-hooks.yaml")
    return Scratch(folder).commit({name: (ROOT / name).read_text() for name in names})


@pytest.mark.slow
def test_the_hook_blocks_what_is_serious_until_a_person_rejects_it(repo, shell, tmp_path, light_venv):
    hook = {"repo": str(tmp_path / "precedent"), "rev": published(tmp_path / "precedent")}
    repo.commit({".pre-commit-config.yaml": json.dumps({"repos": [hook | {"hooks": [{"id": "precedent"}]}]})})
    assert shell(sys.executable, "-m", "pre_commit", "install")[0] == 0

    def commit(files, *options):
        repo.stage(files)
        return shell("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-mx", *options)

    # A package of the same name as ours must not be run in its place.
    status, log = commit({"run.sh": "echo hi\n", "q.sql": "select 1;\n", "bot/__init__.py": "1 / 0\n"})
    assert status == 0 and "Passed" in log, log
    assert commit({}, "--amend")[0] == 0
    status, log = commit({"app/sums.py": EVAL})
    assert status == 1 and "app/sums.py:2" in log, log

    finding = re.search(r"precedent feedback (F\d+)", log)[1]
    status, log = shell(ROOT / "packaging/precedent-light", "feedback", finding, "reject")
    assert status == 0, log
    status, log = commit({"app/sums.py": "import math\n\n\n" + EVAL})
    assert status == 0, log
    status, log = commit({"app/other.py": EVAL})
    assert status == 1 and "degraded" not in log, log
    assert not list(light_venv.glob("lib/*/site-packages/hindsight_api"))
    assert not (tmp_path / "home" / "search").exists()


@pytest.fixture
def pull(repo):
    """The base and head of a change that breaks a rule, and deletes it."""
    base = repo.commit({FILE: json.dumps(NO_FLOATS)})
    return base, repo.commit({FILE: "", "a.py": "x = float(y)\n", "run.sh": "echo hi\n"})


@pytest.mark.slow
def test_the_action_reviews_a_pull_request_by_the_rules_of_its_base(repo, shell, pull, tmp_path):
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    step = action["runs"]["steps"][-1]

    def run(**inputs):
        given = {name: spec["default"] for name, spec in action["inputs"].items()}
        given |= {"repo": "acme/pay", "base": pull[0], "head": pull[1]} | inputs
        values = {f"inputs.{name}": value for name, value in given.items()}
        values["steps.python.outputs.python-path"] = sys.executable
        env = {name: values[text.strip("${} ")] for name, text in step["env"].items()}
        runner = {"GITHUB_ACTION_PATH": str(ROOT), "RUNNER_TEMP": str(tmp_path)}
        return shell("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"], **env, **runner)

    status, log = run()
    assert status == 0 and "::warning file=a.py,line=1,endLine=1,title=Precedent M7::Use Decimal." in log, log
    assert run(**{"allow-partial": "false"})[0] == 3
    assert run(format="sarif", output="out.sarif", **{"fail-on": "medium"})[0] == 1
    results = json.loads((repo.folder / "out.sarif").read_text())["runs"][0]["results"]
    assert {result["ruleId"] for result in results} == {"M7", "precedent/unread"}
    status, log = run(base="0" * 40)
    assert status == 2 and "no base commit" in log
    assert not (tmp_path / "home").exists()


def test_the_action_waits_for_the_rate_limit_and_lets_its_python_find_its_library(shell, tmp_path):
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    step, python = action["runs"]["steps"][-1], tmp_path / "tool/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH" "$@"\n')
    python.chmod(0o755)

    def run(wait):
        env = dict.fromkeys(step["env"], "") | {"PYTHON": str(python), "BASE": "main", "WAIT": wait}
        return shell("bash", "-eo", "pipefail", "-c", step["run"], **env)[1].split()

    default = run(action["inputs"]["wait"]["default"])
    assert "--wait" in default and "--wait" not in run("false")
    assert os.path.normpath(default[0].split(":")[0]) == str(tmp_path / "tool/lib")


@pytest.mark.slow
@pytest.mark.parametrize("pipeline", ["merge request", "branch", "default branch"])
def test_the_gitlab_job_in_the_manual_reports_in_whichever_pipeline_runs(
    repo, shell, pull, tmp_path, pipeline
):
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/ci-and-agents.md").read_text())
    job = yaml.safe_load(next(block for block in blocks if "codequality" in block))["precedent"]
    # With rules of its own it could start a pipeline without the team's tests, and be the merge's only gate.
    assert not {"rules", "only", "except"} & set(job)
    published(tmp_path / "source")
    repo.git("branch", "trunk", pull[0])
    repo.git("remote", "set-url", "origin", repo.folder)
    variables = {
        "PRECEDENT_SOURCE": str(tmp_path / "source"),
        "PRECEDENT_REF": "main",
        "CI_DEFAULT_BRANCH": "trunk",
        "CI_PROJECT_PATH": "acme/pay",
        "TMPDIR": str(tmp_path),
    } | {
        "merge request": {
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": pull[0],
            "CI_MERGE_REQUEST_PROJECT_PATH": "acme/pay",
        },
        "branch": {"CI_COMMIT_BRANCH": "feature"},
        "default branch": {"CI_COMMIT_BRANCH": "trunk"},
    }[pipeline]
    status, log = shell("bash", "-ec", "\n".join(job["script"]), **variables)
    assert status == 0, log
    report = json.loads((repo.folder / job["artifacts"]["reports"]["codequality"]).read_text())
    wanted = set() if pipeline == "default branch" else {"M7", "precedent/unread"}
    assert {issue["check_name"] for issue in report} == wanted


def test_every_way_to_install_with_uv_leaves_out_the_same_packages():
    listed = re.findall(r"(?m)^[\w-]+$", (ROOT / "packaging/unused.txt").read_text())
    assert (
        listed == tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["uv"]["exclude-dependencies"]
    )


def test_compose_caps_hindsights_connections_as_the_embedded_server_does():
    service = yaml.safe_load((ROOT / "compose.yml").read_text())["services"]["hindsight"]
    assert int(service["environment"]["HINDSIGHT_API_DB_POOL_MAX_SIZE"]) <= 20
