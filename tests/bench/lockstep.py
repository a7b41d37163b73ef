"""The processor time of this build and of another, which get the same requests in turn, one at a time.

Both then meet the same noise from the machine, so a difference of a percent or two shows.
"""

import functools
import itertools

import msgpack
import recommended
import workloads
from breakages import classes_of, named_table
from harness import BUILD, raw
from report import heading, row
from rig import daemon, summarise, using
from scaling import cpu_seconds


def as_columns(frame, size):
    """As the command line and a DataFrame are sent."""
    for start in range(0, len(frame), size):
        part = frame.iloc[start:start + size]
        columns = {name: raw(cells, "<f4") if cells.dtype.kind in "iuf" else "".join(cell + "\0" for cell in cells)
                   for name, cells in part.drop(columns="label").items()}
        yield {"op": "learn", "packed": {"x": columns, "labels": raw(part["label"], "<i4")}}


def in_batches(examples, size):
    return ({"op": "learn", "examples": examples[start:start + size]} for start in range(0, len(examples), size))


def asked(batches):
    return ({"op": "predict", "examples": [{"x": example["x"]} for example in batch["examples"]]} for batch in batches)


def loads(rig):
    """Each has a title, the model's settings, and its requests."""
    import pandas

    frame = recommended.read_frame(recommended.table_files(rig)[0])
    maps = functools.partial(recommended.named_batches, frame[:rig.rows // 2])
    for algorithm in ("auto", "average"):
        settings = {"algorithm": algorithm}
        yield f"`table` as columns, {algorithm}", settings, as_columns(frame, 2000)
        yield f"`table` as maps, {algorithm}", settings, maps(100)
        for name in workloads.NAMES:
            yield f"`{name}`, packed, {algorithm}", settings, recommended.packed_batches(rig.workload(name), 1000)
    auto = {"algorithm": "auto"}
    yield "`table` with late labels, auto", auto, recommended.late_batches(frame[:rig.rows // 4], 100)
    lessons = list(itertools.islice(maps(100), 100))
    yield "Predictions of `table`, auto", auto, itertools.chain(lessons, asked(maps(100)))
    yield "The same, one at a time", auto, itertools.chain(lessons, asked(itertools.islice(maps(1), 50_000)))
    if not rig.data.is_dir():
        return
    adult = named_table(rig.data, "adult")
    rows = pandas.DataFrame([{**example["x"], "label": int(example["y"] == ">50K")} for example in adult] * 30)
    yield "adult 30 times over as columns, auto", auto, as_columns(rows, 2000)
    intents = pandas.read_csv(rig.data / "banking77_train.csv.gz").sample(frac=1, random_state=0)
    texts = [{"text": text, "y": y} for text, y in intents.itertuples(index=False)] * 10
    yield "banking77 ten times over, auto", auto | {"classes": classes_of(texts)}, in_batches(texts, 1000)


def time_in_order(builds, settings, frames):
    with using(builds[0]), daemon() as first, using(builds[1]), daemon() as second:
        both = [first, second]
        for started in both:
            started.call("create", **settings)
        begin = [cpu_seconds(started) for started in both]
        for number, frame in enumerate(frames):
            for started in both[::-1 if number % 2 else 1]:
                assert started.send_raw(frame)["ok"]
        return [cpu_seconds(started) - own for started, own in zip(both, begin)]


def time_both(other, settings, frames):
    """The daemon that starts second can be some percent slower, even with the same build, so they take turns."""
    one_way = time_in_order([other, BUILD], settings, frames)
    other_way = time_in_order([BUILD, other], settings, frames)
    return [(one + other) / 2 for one, other in zip(one_way, reversed(other_way))]


def lockstep(rig, other):
    heading("Processor time in lockstep, on disk", "Seconds", other.parent.name, "This build", "Ratio")
    for title, settings, requests in loads(rig):
        frames = [msgpack.packb(request) for request in requests]
        runs = [time_both(other, settings, frames) for _ in range(rig.repeats)]
        theirs, ours, ratio = summarise([[*run, run[1] / run[0]] for run in runs])
        row(title, f"{theirs:.2f}", f"{ours:.2f}", f"{ratio:.3f}×")
