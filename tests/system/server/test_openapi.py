"""The OpenAPI description is valid, complete, and true of real requests and replies."""

import base64
import json
import re
import subprocess

import jsonschema
import pytest
from harness import ALGORITHMS, PERCEPTD, ROOT

VALIDATOR = ROOT / "build/validator/node_modules/.bin/validate-api"


@pytest.fixture
def description(web):
    return web.send("GET", "/openapi.json")[1]


def operations_of(description):
    return {about["operationId"]: about for path in description["paths"].values()
            for method, about in path.items() if method != "parameters"}


def schema_of(body):
    return body["content"]["application/json"]["schema"]


def mistakes(description, schema, value):
    validator = jsonschema.Draft202012Validator({**schema, "components": description["components"]})
    return [f"{error.json_path}: {error.message}" for error in validator.iter_errors(value)]


def fits(description, schema, value):
    return not mistakes(description, schema, value)


def maps_in(value):
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from maps_in(inner)


def test_generated_clients_get_wide_numbers_and_keep_a_proxys_prefix(description):
    for schema in maps_in(description):
        for kind, width in (("integer", "int64"), ("number", "double")):
            if schema.get("type") in (kind, [kind, "null"]):
                assert schema["format"] == width, schema
    assert description["servers"] == [{"url": "."}]


@pytest.mark.tools
def test_a_validator_accepts_it_and_not_a_damaged_one(description, write):
    def is_valid(text):
        return subprocess.run([VALIDATOR, write("openapi.json", text)], capture_output=True).returncode == 0

    text = json.dumps(description)
    assert is_valid(text)
    assert not is_valid(text.replace("schemas/Packed", "schemas/Lost")) and not is_valid(text.replace('"in"', '"on"'))


def test_it_has_every_setting_and_algorithm(description):
    text = subprocess.run([PERCEPTD, "--help"], capture_output=True, text=True).stdout
    common, own = text.partition("Settings of every model")[2].split("Algorithms")
    names = {*re.findall(r"^  (\w+)", common, re.M), *re.findall(r"^    (\w+)", own, re.M)}
    settings = schema_of(operations_of(description)["create"]["requestBody"])["properties"]
    assert set(settings) == names | {"id"} and len(names) > 20
    assert (settings["algorithm"]["enum"], settings["algorithm"]["default"]) == (ALGORITHMS, "auto")
    assert (settings["bits"]["minimum"], settings["bits"]["maximum"]) == (1, 28)


def test_real_requests_and_replies_of_every_operation_fit_it(web, description):
    data = web.call("export")["data"]
    points = [{"x": {"a": k + 2, "b": -k}, "y": "xyz"[k % 3], "weight": 2} for k in range(30)]
    requests = [
        ("create", {"classes": "open", "lambda": 0, "crosses": [["c", "d"]], "roles": {"d": "date"}, "window": 100}),
        ("learn", {"examples": points, "producer": "p", "seq": 1, "id": 1}), ("history", {}),
        ("learn", {"packed": {"columns": 1, "values": [0.5], "labels": [0], "classes": ["x"]}}),
        ("predict", {"x": {"a": 1}, "text": None, "indices": [0], "key": "k", "explain": True, "wait": False}),
        ("label", {"key": "k", "y": "x"}), ("annotate", {"notes": {"a": 1}}), ("save", {"tag": "t"}), ("stats", {}),
        ("save", {"tag": "t"}), ("rollback", {"tag": "t"}), ("snapshot", {}), ("snapshot", {"terms": True}),
        ("hello", {}), ("list", {}), ("export", {}), ("backup", {}),
        ("import", {"size": len(base64.b64decode(data)), "data": data}), ("predict", {"examples": [{"x": [1]}]}),
        ("drop", {}), ("create", {"classes": "open"}), ("learn", {"examples": points}), ("export", {"names": True}),
        ("configure", {"key_seconds": 60, "expired_label": None, "window": 200, "crosses": [["a", "b"]]}),
        ("configure", {"min_precision": 0.9, "threshold": None}), ("predict", {"x": {"a": 1}, "top": 2}),
        ("features", {"top": 2, "class": "x"}), ("classes", {"rename": {"x": 1}, "remove": ["y"]}),
        ("create", {"model": "s", "shadows": "m"}), ("learn", {"examples": points}), ("stats", {}),
        ("promote", {"model": "s", "undo": False}), ("stats", {"model": "s"}),
        ("drop", {}), ("create", {"task": "regress", "algorithm": "forest", "interval": 0.8, "expired_label": 0.5}),
        ("learn", {"examples": [{**point, "y": k / 3} for k, point in enumerate(points)]}), ("history", {}),
        ("learn", {"packed": {"columns": 1, "values": [0.5], "targets": [2.5]}}), ("features", {}),
        ("predict", {"x": {"a": 1}, "key": "k", "explain": True}), ("label", {"key": "k", "y": 0.25}), ("stats", {}),
        ("snapshot", {"terms": True, "trees": True}), ("drop", {}), ("drop", {"model": "s"}),
        ("create", {"task": "choose", "default_reward": -1, "seed": 3}),
        ("learn", {"examples": [{"text": "a", "actions": [1, "b"], "action": 1, "reward": 2, "probability": 0.5}]}),
        ("choose", {"x": {"a": 1}, "actions": [{"id": "b", "x": {"c": 2}}, 3], "key": "k", "wait": False}),
        ("reward", {"examples": [{"key": "k", "reward": 0.5}]}), ("cancel", {"key": "k"}), ("stats", {}),
        ("predict", {"examples": [{"actions": [1, 2]}]}), ("history", {}), ("snapshot", {"terms": True}),
        ("drop", {}), ("relay", {"stream": "S"}),
        ("relay", {"stream": "S", "after": 0, "pending": 0, "messages": [[1, 1, "bQ==", "gaJvcKZjcmVhdGU="]]}),
        ("stats", {})]
    described = operations_of(description)
    for op, fields in requests:
        model = fields.pop("model", "m")
        assert not fields or fits(description, schema_of(described[op]["requestBody"]), fields), op
        schema, reply = schema_of(described[op]["responses"]["200"]), web.call(op, model, **fields)
        assert mistakes(description, schema, reply) == [], op
        assert not fits(description, schema, {**reply, "undocumented": 1}), op
    assert set(described) == {op for op, _ in requests} | {"events", "metrics", "healthz"}
    error = schema_of(description["components"]["responses"]["Error"])
    assert fits(description, error, web.ask("stats", "absent")[1]) and not fits(description, error, web.call("list"))
    assert not fits(description, schema_of(described["learn"]["requestBody"]), {"x": [1], "label": 1})


def requests_with_every_field(web):
    """Each is (op, model, fields), and succeeds in this order."""
    for task in ("classify", "regress", "choose"):
        for algorithm in ALGORITHMS:
            status, made = web.ask("create", f"{task}-{algorithm}", task=task, algorithm=algorithm)
            if status == 200:
                others = {"ok", "model", "created", "open", "tokeniser", "classes"}
                yield "create", made["model"], {name: value for name, value in made.items() if name not in others}
    live = {"threshold": 0.5, "abstain_below": 0.1, "max_features": 1000, "feature_names": True, "expired_label": "a"}
    features = {"x": {"a": 1}, "text": "b", "indices": [1], "values": [2]}
    packed = {"columns": 1, "values": [0.5]}
    yield from ((op, "m", fields) for op, fields in [
        ("create", {"classes": ["a", "b"], "roles": {"d": "date"}, "absent": ["?"], **live}),
        ("create", {"classes": ["a", "b"], "min_precision": 0.9}),
        ("configure", {"key_seconds": 60, "key_bytes": 9999, "window": 200, "label_delay": 0, "ngrams": 2,
                       "crosses": [["a", "b"]], **live}),
        ("configure", {"min_precision": 0.9}), ("annotate", {"notes": {}, "roles": {}, "absent": []}),
        ("learn", {**features, "y": "a", "weight": 2, "producer": "p", "seq": 1}), ("learn", {"examples": []}),
        ("learn", {"packed": {**packed, "labels": [0], "classes": ["b"]}}),
        ("predict", {**features, "key": "k", "wait": False, "explain": 2, "top": 1}), ("predict", {"examples": []}),
        ("predict", {"packed": packed}), ("label", {"key": "k", "y": "a", "weight": 2}), ("label", {"examples": []}),
        ("cancel", {"key": "k"}), ("cancel", {"examples": []}), ("features", {"top": 1, "class": "b"}),
        ("snapshot", {"terms": True, "trees": True}), ("classes", {"rename": {}, "remove": []}),
        ("save", {"tag": "t", "delete": False, "replace": True}), ("rollback", {"tag": "t"}),
        ("export", {"names": True}), ("import", {"size": 1, "data": ""})])
    yield "create", "s", {"shadows": "m"}
    web.call("learn", "m", **features, y="a")
    yield "promote", "s", {"undo": False}
    yield from ((op, "choose-auto", fields) for op, fields in [
        ("configure", {"default_reward": 1}), ("predict", {"actions": [1]}),
        ("learn", {"actions": [1], "action": 1, "reward": 2, "probability": 0.5}),
        ("choose", {**features, "actions": [1], "key": "k", "wait": False}),
        ("reward", {"key": "k", "reward": 1}), ("reward", {"examples": []})])
    yield "import", "m", {"transfer": web.call("import", "m", size=1, data="")["transfer"], "offset": 0, "data": ""}
    web.call("create", "large", algorithm="perceptron", bits=22)
    web.call("learn", "large", indices=list(range(600_000)), y=1)
    web.call("save", "large", tag="t")  # its checkpoint makes the backup longer than one chunk
    for op in ("export", "backup"):
        yield op, "large", {"transfer": web.call(op, "large")["transfer"], "offset": 0}
    yield "relay", "fed", {"stream": "S", "messages": [], "after": 0, "pending": 0, "adopt": False}


def values_that_do_not_fit(description, schema):
    """One of another type, and those just outside any range."""
    another_type = next(value for value in ("a", {"a": 1}) if not fits(description, schema, value))
    limits = [(schema.get("minimum"), -1), (schema.get("maximum"), 1)]
    return [another_type] + [limit + step for limit, step in limits if limit is not None and limit + step != limit]


def test_every_described_field_is_accepted_and_a_wrong_or_missing_one_is_refused_by_name(web, description):
    schemas = {op: schema_of(about["requestBody"]) for op, about in operations_of(description).items()
               if "requestBody" in about}
    accepted = {op: {"id"} for op in schemas}
    for op, model, fields in requests_with_every_field(web):
        schema = schemas[op]
        needed = set(schema.get("required", ())).union(*schema.get("dependentRequired", {}).values())
        for name in fields.keys() - accepted[op]:
            wrong = [{**fields, name: value}
                     for value in values_that_do_not_fit(description, schema["properties"][name])]
            if name in needed:
                wrong.append({other: value for other, value in fields.items() if other != name})
            for request in wrong:
                error = web.ask(op, model, **request)[1].get("error", {})
                assert error.get("code") == "bad_request" and name in error["message"], (op, request, error)
        assert web.call(op, model, **fields, id=7)["id"] == 7
        accepted[op].update(fields)
    assert accepted == {op: set(schema["properties"]) for op, schema in schemas.items()}


def test_a_field_that_plays_no_part_is_ignored_and_a_first_chunk_needs_its_size(web):
    web.call("relay", "fed", stream="S", after=None, pending="a", adopt=1)
    assert web.ask("import", data="")[1]["error"]["message"] == "size is missing"
    web.call("import", transfer=web.call("import", size=1, data="")["transfer"], offset=0, data="", size=None)


def test_an_unknown_transfer_or_another_stream_is_reported_before_a_wrong_field(web):
    assert web.ask("export", transfer=5, offset="a")[1]["error"]["code"] == "not_found"
    web.call("relay", "fed", stream="S", messages=[], after=0, pending=0)
    assert web.ask("relay", "fed", stream="T", messages=1)[1]["error"]["code"] == "forbidden"
