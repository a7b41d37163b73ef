"""Fields are profiled, and what goes wrong with them or with the model is told in plain words."""

import concurrent.futures
import itertools
import random
import subprocess
import threading
import urllib.request

import percept
import pytest
from breakages import (TABLES, alarms_of, breakages, classes_of, first_alarms, named_table, orders, renamed,
                       serve_and_label, unlabelled, with_field)
from harness import raw, unpack, wait_for

GOOD, LATER = orders(1, 4000), orders(2, 2000)
BROKEN = breakages(LATER, "amount")


def trained(daemon, examples=GOOD):
    daemon.call("drop")
    daemon.call("create", algorithm="auto", classes=classes_of(examples))
    daemon.call("learn", examples=examples)
    daemon.call("save", tag="good")
    assert alarms_of(daemon) == {}
    return daemon


def test_each_breakage_raises_its_alarm_names_the_point_before_it_and_ends_with_it(daemon):
    for name, (examples, wanted) in BROKEN.items():
        found = first_alarms(trained(daemon), examples[:1000])
        daemon.call("save", tag="too-late")
        found = first_alarms(daemon, examples[1000:]) | found
        assert set(found) >= wanted, name
        assert {key for key in found if key[1] is not None} <= wanted, name
        for alarm in (alarms_of(daemon)[key] for key in wanted):
            assert alarm["restore_point"] == "good" and alarm["message"].endswith("before that is good"), name
        daemon.call("learn", examples=GOOD + LATER)
        assert alarms_of(daemon) == {}, name


def test_the_words_say_what_has_changed(daemon):
    words = {"vanishes": "has gone missing from the examples to learn; it used to be in 100% of the examples",
             "comes as text": "has changed its type from number to category", "turns to 0": "has turned to 0"}
    for name, wanted in words.items():
        trained(daemon).call("learn", examples=BROKEN[name][0])
        assert f'the field "amount" {wanted}' in alarms_of(daemon)[min(BROKEN[name][1])]["message"]
    trained(daemon).call("learn", examples=with_field(LATER, "age", lambda _: 4500))
    assert "its typical size has gone from 45 to 4500" in alarms_of(daemon)["unit", "age"]["message"]


@pytest.mark.accuracy
@pytest.mark.parametrize("name", ["adult", "magic"])
def test_breakages_of_real_tables_are_told_within_2000_rows(make_daemon, data, name):
    daemon, examples = make_daemon("--in-memory").start(), named_table(data, name)
    trained(daemon, examples[:8000])
    for title, (broken, wanted) in breakages(examples[8000:10_000], "c1").items():
        daemon.call("rollback", tag="good")
        assert set(first_alarms(daemon, broken, step=500)) >= wanted, title


@pytest.mark.accuracy
def test_clean_tables_raise_none(make_daemon, data):
    """./dev accuracy has ten shuffles of each."""
    daemon = make_daemon("--in-memory").start()
    for name in TABLES:
        examples = named_table(data, name)[:10_000]
        random.Random(0).shuffle(examples)
        daemon.call("create", model=name, algorithm="auto", classes=classes_of(examples))
        assert first_alarms(daemon, examples, model=name) == {}, name


def test_a_new_model_whose_labels_come_late_raises_none(daemon):
    daemon.call("create", algorithm="auto")
    serve_and_label(daemon, GOOD + LATER, delay=1500)
    assert daemon.examples() == 6000 and "alarm" not in daemon.log()


def test_predictions_alone_raise_an_alarm_which_outlasts_a_crash_and_goes_when_they_mend_or_stop(daemon):
    examples, wanted = BROKEN["is renamed"]
    before = trained(daemon).bits()
    assert first_alarms(daemon, examples[:30], "predict") == {}, "a few may have been typed by hand"
    assert set(first_alarms(daemon, examples[:100], "predict")) == wanted and daemon.bits() == before
    assert "the requests to predict" in alarms_of(daemon)["missing", "amount"]["message"]
    wait_for(lambda: daemon.log().count("warning: alarm for the model default") == 2)
    daemon.call("save", tag="flushed")
    daemon.crash_and_restart()
    assert set(alarms_of(daemon)) == wanted
    daemon.call("predict", examples=unlabelled(LATER))
    assert alarms_of(daemon) == {}
    assert set(first_alarms(daemon, examples, "predict")) == wanted
    daemon.call("learn", examples=LATER)
    assert alarms_of(daemon) == {}


def test_predictions_add_to_the_profile_from_several_threads_while_the_model_learns(daemon):
    def predict(count):
        with percept.Client(daemon.address) as client:
            while not has_learned.is_set():
                client.predict([example["x"] for example in broken[:count]])

    broken, has_learned = BROKEN["vanishes"][0], threading.Event()
    trained(daemon)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        askers = [pool.submit(predict, count) for count in (40, 2000)]
        daemon.pipeline([{"op": "learn", "examples": GOOD}] * 6)
        try:
            wait_for(lambda: ("missing", "amount") in alarms_of(daemon))
        finally:
            has_learned.set()
    assert [asker.exception() for asker in askers] == [None, None]
    assert daemon.call("stats")["fields"]["amount"]["present"] == 1


def test_keyed_predictions_tell_of_a_field_before_any_label_comes(daemon):
    keyed = [{**example, "key": key} for key, example in enumerate(unlabelled(BROKEN["grows 100 times"][0]))]
    trained(daemon).call("predict", examples=keyed)
    assert set(alarms_of(daemon)) == {("unit", "amount")}


def test_a_field_that_is_mostly_0_and_categories_that_are_respelt(daemon):
    assert ("unit", "refund") in first_alarms(trained(daemon), with_field(LATER, "refund", lambda value: value / 100))
    respelt = with_field(LATER, "country", str.upper)
    assert set(first_alarms(trained(daemon), respelt[:300], "predict")) == {("categories", "country")}


def test_a_few_dirty_rows_are_no_alarm(daemon):
    rng, dirty = random.Random(3), []
    for example in GOOD * 2:
        slip = rng.choice([None, "oops", 0, 9999, *[example["x"]["amount"]] * 200])
        dirty.append({**example, "x": {**example["x"], "amount": slip}})
    assert [key for key in first_alarms(trained(daemon), dirty, step=500) if key[1]] == []


def test_a_change_that_lasts_becomes_the_new_normal(daemon):
    examples = renamed(GOOD, "amount", "total")
    trained(daemon).call("learn", examples=examples * 2)
    assert set(alarms_of(daemon)) == {("missing", "amount"), ("unknown", "total")}
    assert [daemon.call("stats")["fields"][name]["present"] for name in ("amount", "total")] == [0, 1]
    daemon.call("learn", examples=examples * 2)
    fields = daemon.call("stats")["fields"]
    assert alarms_of(daemon) == {} and (fields["amount"]["present"], fields["total"]["present"]) == (0, 1)


def test_the_profile_reads_each_form_as_the_model_does_and_survives_a_restart(daemon):
    roles = {"n": "number", "at": "date", "body": "text", "zip": "category", "id": "ignored"}
    columns = {"n": ["1.5", "NA", "4", "-2"], "at": ["2026-01-02"] * 4, "body": ["a b", "", "c", "d"],
               "zip": [1, 2, 1, 2], "id": [1, 2, 3, 4], "User": [{"Age": 30}] * 4}
    as_maps = [{"x": dict(zip(columns, cells)), "text": "hi", "y": 1} for cells in zip(*columns.values())]
    strings = {name: "".join(f"{cell}\0" for cell in columns[name]) for name in ("n", "at", "body")}
    packed = {"x": columns | strings, "text": "hi\0" * 4, "labels": raw([1] * 4, "<i4")}
    for model, fields in (("maps", {"examples": as_maps}), ("packed", {"packed": packed})):
        daemon.call("create", model=model, algorithm="auto", roles=roles)
        daemon.call("learn", model=model, **fields)
    daemon.crash_and_restart()
    assert daemon.call("stats", model="maps")["fields"] == daemon.call("stats", model="packed")["fields"] == {
        "n": {"type": "number", "present": 0.75, "min": -2, "max": 4}, "at": {"type": "date", "present": 1},
        "body": {"type": "text", "present": 0.75}, "zip": {"type": "category", "present": 1, "new_categories": 0.5},
        "user.age": {"type": "number", "present": 1, "min": 30, "max": 30}, "text": {"type": "text", "present": 1}}


def test_sampled_rows_of_long_string_columns_are_those_of_the_maps(daemon):
    examples = [{"x": {"a": "x" * (k % 90), "b": str(k % 7)}, "y": k % 2} for k in range(3000)]
    packed = {"x": {name: "".join(example["x"][name] + "\0" for example in examples) for name in "ab"},
              "labels": raw([example["y"] for example in examples], "<i4")}
    for model, fields in (("maps", {"examples": examples}), ("packed", {"packed": packed})):
        daemon.call("create", model=model, algorithm="auto", roles={"a": "category"})
        daemon.call("learn", model=model, **fields)
    for op, key in (("stats", "fields"), ("features", "features")):
        assert daemon.call(op, model="maps")[key] == daemon.call(op, model="packed")[key]


def test_the_profile_is_bounded_and_a_refused_message_leaves_no_trace(daemon):
    daemon.refusal("learn", examples=[{"x": {"ghost": 1}, "y": "no class"}])
    assert daemon.call("stats")["fields"] == {}
    daemon.call("learn", examples=[{"x": {f"word{k}": 1, "steady": 2 + k % 2}, "y": k % 2} for k in range(20_000)])
    stats = daemon.call("stats")
    assert len(stats["fields"]) <= 256 and stats["fields"]["steady"]["present"] == 1
    assert [alarm for alarm in stats["alarms"] if alarm["field"]] == []


def test_alarms_reach_subscribers_events_the_metrics_and_the_command_line(web):
    daemon, odd = web.daemon, 'a "b"\\\n\x1b[31m'
    events, early = web.events(), percept.Client(daemon.address).subscribe("alarm")
    trained(daemon).call("predict", examples=unlabelled(renamed(LATER, "amount", odd)))
    wanted = {("missing", "amount", True), ("unknown", odd, True)}
    told = itertools.islice((news for name, news in events if name == "alarm"), 2)
    assert {(news["kind"], news["field"], news["active"]) for news in told} == wanted
    late = daemon.subscribe("alarm/default/")
    for heard in ([early.receive(60), early.receive(60)], [unpack(late.recv_multipart()[1]) for _ in wanted]):
        assert {(news["kind"], news["field"], news["active"]) for news in heard} == wanted
        assert heard[1]["alarms"] == daemon.call("stats")["alarms"] and heard[1]["model"] == "default"

    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    text = opener.open(f"http://127.0.0.1:{web.port}/metrics").read()
    assert b'perceptd_model_alarm{model="default",kind="missing",field="amount"} 1\n' in text
    assert b'perceptd_model_alarms_total{model="default"} 2\n' in text
    assert subprocess.run(["promtool", "check", "metrics"], input=text).returncode == 0
    shown = daemon.cli("stats").stdout
    assert 'warning: the field "amount" has gone missing' in shown and "\x1b" not in shown + daemon.log()

    daemon.call("rollback", tag="good")
    ended = [unpack(late.recv_multipart()[1]) for _ in wanted]
    assert [news["active"] for news in ended] == [False, False] and ended[1]["alarms"] == []


def test_long_names_that_start_alike_stay_apart(web):
    names = ["é" * 40 + ending for ending in "ab"]
    web.call("learn", examples=[{"x": {**dict.fromkeys(names, 1), "kept": 1}, "y": k % 2} for k in range(200)])
    web.call("predict", examples=[{"x": {"kept": 1}}] * 200)
    for _ in range(2):
        assert len(web.call("stats")["fields"]) == 3
        wait_for(lambda: len({line for line in web.metrics().splitlines() if 'kind="missing"' in line}) == 2)
        web.call("annotate", notes={})  # stores the alarms
        web.daemon.crash_and_restart()
