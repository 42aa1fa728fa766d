"""Holds the fake GitHub, and what the bot asks of it, to GitHub's own descriptions of its APIs.

Requests must be valid in full. A reply may leave fields out, but each one that it has must be described,
with that type.
"""

import functools
import json
import subprocess
import tarfile
import tempfile
from pathlib import Path

from tests.outside import ROOT

_REST = ("@octokit/openapi@24.0.0", "package/generated/api.github.com.json")
_GRAPHQL = ("@octokit/graphql-schema@16.0.0", "package/schema.graphql")


def _download(package, member):
    path = ROOT / ".cache" / "github" / f"{package.rpartition('@')[2]}-{Path(member).name}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            command = ["npm", "pack", "--silent", "--ignore-scripts", package]
            subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=120)
            with tarfile.open(next(Path(folder).glob("*.tgz"))) as archive:
                Path(folder, "part").write_bytes(archive.extractfile(member).read())
            Path(folder, "part").replace(path)
    return path


@functools.cache
def _documents():
    return json.loads(_download(*_REST).read_bytes()), _download(*_GRAPHQL).read_text()


@functools.cache
def is_available():
    try:
        return bool(_documents())
    except (OSError, subprocess.SubprocessError):
        return False


def _resolved(node):
    while "$ref" in node:
        node = functools.reduce(dict.get, node["$ref"].split("/")[1:], _documents()[0])
    return node


def _json_schema(node, value, *, is_reply):
    """OpenAPI 3.0 as JSON Schema, as deep as `value` goes, and closed to fields that it does not name."""
    node = dict(_resolved(node))
    convert = functools.partial(_json_schema, is_reply=is_reply)
    if value is None and node.get("nullable"):
        return {}
    if "properties" in node and isinstance(value, dict):
        known = node["properties"]
        node["properties"] = {name: convert(known[name], value[name]) for name in value if name in known}
        node.setdefault("additionalProperties", False)
    elif "items" in node and isinstance(value, list):
        items = node.pop("items")
        node["prefixItems"] = [convert(items, item) for item in value]
    for name in ("oneOf", "anyOf", "allOf"):
        if name in node:
            # With fields left out, a reply can fit several of the alternatives.
            node["allOf" if name == "allOf" else "anyOf"] = [convert(part, value) for part in node.pop(name)]
    if is_reply:
        node.pop("required", None)
    return node


@functools.cache
def _graphql_schema():
    from graphql import build_schema

    return build_schema(_documents()[1], assume_valid=True, no_location=True)


class ApiDescription:
    def __init__(self):
        self.faults = []

    def check(self, template, request, response):
        where = f"{request.method} {template}"
        if not (operation := _documents()[0]["paths"].get(template, {}).get(request.method.lower())):
            self.faults.append(f"{where} is not described")
            return
        parameters = {p["name"]: p["schema"] for p in map(_resolved, operation.get("parameters", ()))}
        for name, text in request.query.items():
            is_number = _resolved(parameters.get(name, {})).get("type") == "integer"
            self._compare(
                f"{where}?{name}", parameters.get(name, {"not": {}}), int(text) if is_number else text
            )
        # An empty write that is refused is how a permission is tried.
        if request.payload or (request.payload is not None and response.status < 300):
            self._compare(
                where, operation["requestBody"]["content"]["application/json"]["schema"], request.payload
            )
        if response.status >= 300 or response.content_type != "application/json":
            return
        if not (reply := operation["responses"].get(str(response.status))):
            self.faults.append(f"{where} does not answer {response.status}")
            return
        value = json.loads(response.body)
        for entry in value if isinstance(value, list) else [value]:
            # The description says that `line` is a number, but an outdated comment's is null.
            if "diff_hunk" in entry and entry.get("line", 0) is None:
                del entry["line"]
        schema = _resolved(reply)["content"]["application/json"]["schema"]
        self._compare(f"the reply to {where}", schema, value[:3] if isinstance(value, list) else value, True)

    def check_query(self, query):
        from graphql import parse, validate

        self.faults += [error.message for error in validate(_graphql_schema(), parse(query))]

    def _compare(self, where, schema, value, is_reply=False):
        from jsonschema import Draft202012Validator

        errors = Draft202012Validator(_json_schema(schema, value, is_reply=is_reply)).iter_errors(value)
        self.faults += [f"{where}: {error.json_path}: {error.message[:200]}" for error in errors]
