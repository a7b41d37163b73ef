"""The path that the docs recommend: `auto`, named columns, on disk, with labels that come late."""

import functools
import time

import msgpack
import peers
import percept
import workloads
from harness import raw, scattered
from report import heading, row
from rig import daemon, run, seconds, warm_file
from throughput import rate, ratio, time_daemon, vw_timer

INTENT_PASSES = 10
LABEL_LAG = 10  # batches


def auto(rig):
    heading(f"Packed batches into `auto`, in millions a second. {peers.vw_name()}", "Workload", "VW default, cache",
            "Alone", "In memory", "Durable", "× VW", "× in memory")
    for name in workloads.NAMES:
        path = rig.file(name, "bin")

        def load(started):
            return run(started.address, "driver", "socket", path, "default")

        peer, alone, in_memory, durable = rig.in_turn(
            vw_timer(rig, name, "-c"), lambda: run("", "driver", "memory", path, "auto"),
            lambda: time_daemon(rig, "auto", load, "--in-memory"), lambda: time_daemon(rig, "auto", load), summary=min)
        row(name, *(rate(rig, spent) for spent in (peer, alone, in_memory, durable)), ratio(peer, durable),
            ratio(in_memory, durable))


def table_files(rig):
    return rig.table("table", functools.partial(workloads.write_table, rig.rows))


def short_table_files(rig):
    return rig.table("short-table", functools.partial(workloads.write_table, rig.rows // 5))


def intent_files(rig):
    """None without the public data."""
    source = rig.data / "banking77_train.csv.gz"
    if not source.exists():
        print(f"\nThere is no {source}; see --data.")
        return None
    return rig.table("intents", functools.partial(workloads.write_intents, source, INTENT_PASSES))


def time_file(path):
    with daemon() as started:
        warm_file(path)
        spent = seconds(lambda: started.cli("learn", path, "--algorithm", "auto"), warmed=True)
        return spent, started.examples()


def time_frame(frame):
    with daemon("--algorithm", "auto") as started, percept.Client(started.address) as client:
        features = frame.drop(columns="label")
        spent = seconds(lambda: client.learn(features, frame["label"]), warmed=True)
        assert started.examples() == len(frame)
        return spent


def read_frame(path):
    import pandas

    return pandas.read_csv(path, dtype={f"c{k}": str for k in range(20)})


def tables(rig):
    heading(f"Names and text into `auto`, in thousands a second. {peers.vw_name()}", "", "Peer", "perceptd", "Ratio")

    def report(title, examples, peer, own):
        row(title, *(f"{examples / spent / 1000:,.0f}" if spent else "-" for spent in (peer, own)), ratio(peer, own))

    def report_file(title, csv_path, vw_path, *vw_flags):
        peer, (loaded, examples) = rig.in_turn(peers.vw_timer(vw_path, "-b", "20", *vw_flags),
                                               lambda: time_file(csv_path), summary=min)
        report(title, examples, peer, loaded)

    csv_path, vw_path = table_files(rig)
    frame = read_frame(csv_path)
    peer, (loaded, examples), framed = rig.in_turn(peers.vw_timer(vw_path, "-b", "20"), lambda: time_file(csv_path),
                                                   lambda: time_frame(frame), summary=min)
    report("`percept learn table.csv`, beside VW's text", examples, peer, loaded)
    report("A DataFrame of it, beside the command line", examples, loaded, framed)
    report_file("A fifth as many rows, beside VW's text", *short_table_files(rig))
    if files := intent_files(rig):
        report_file("banking77 ten times over, beside VW's `--oaa 77`", *files, "--oaa", "77")


def packed_batches(w, size):
    for start in range(0, len(w.labels), size):
        indptr = w.indptr[start:start + size + 1]
        part = slice(indptr[0], indptr[-1])
        sparse = {"indptr": raw(indptr - indptr[0], "<u4"), "indices": raw(w.indices[part], "<u4")}
        packed = {**({"columns": w.width} if w.name == "dense" else sparse), "values": raw(w.values[part], "<f4"),
                  "labels": raw(w.labels[start:start + size], "<i4")}
        yield {"op": "learn", "packed": packed}


def scattered_batches(rows, size):
    return ({"op": "learn", "packed": scattered(seed, size, 40_000, 40)} for seed in range(rows // size))


def named_batches(frame, size):
    for start in range(0, len(frame), size):
        rows = frame.iloc[start:start + size].to_dict("records")
        yield {"op": "learn", "examples": [{"y": cells.pop("label"), "x": cells} for cells in rows]}


def late_batches(frame, size):
    waiting = []
    for number, learn in enumerate(named_batches(frame, size)):
        keyed = list(enumerate(learn["examples"], number * size))
        yield {"op": "predict", "examples": [{"key": key, "x": example["x"]} for key, example in keyed]}
        waiting.append({"op": "label", "examples": [{"key": key, "y": example["y"]} for key, example in keyed]})
        if len(waiting) > LABEL_LAG:
            yield waiting.pop(0)


def use_disk(requests):
    """Each request is answered before the next is sent, so that each has a commit to itself."""
    with daemon("--algorithm", "auto") as started:
        sent = folder = 0
        for request in requests:
            frame = msgpack.packb(request)
            assert started.send_raw(frame)["ok"]
            sent, folder = sent + len(frame), max(folder, started.disk())
        written, stats = started.bytes_written(), started.call("stats")
        started.kill()
        begin = time.perf_counter()
        assert started.start().examples() == stats["examples"]
        return [sent / stats["examples"], written / stats["examples"], stats["memory_bytes"], folder,
                time.perf_counter() - begin]


def within_ten_minutes(measure):
    """A run that crosses into the clock's next ten minutes gets one more restore point, and is made again."""
    period = time.time() // 600
    figures = measure()
    return figures if time.time() // 600 == period else measure()


def disk(rig):
    heading("The disk under `auto`, with a commit for each batch", "Workload", "Batch", "Input an example", "Written",
            "Ratio", "Model", "State folder", "Ratio", "Start after a kill")
    frame = read_frame(table_files(rig)[0])
    loads = [(name, size, lambda name=name, size=size: packed_batches(rig.workload(name), size))
             for name in workloads.NAMES for size in (100, 1000)]
    loads += [("40 real values of 40,000", 100, lambda: scattered_batches(rig.rows, 100)),
              ("table", 100, lambda: named_batches(frame, 100)),
              ("table, late labels", 100, lambda: late_batches(frame, 100))]
    for name, size, requests in loads:
        sent, written, model, folder, start = within_ten_minutes(lambda: use_disk(requests()))
        row(name, str(size), f"{sent:,.0f} B", f"{written:,.0f} B", f"{written / sent:.1f}×",
            f"{model / 2**20:.2f} MiB", f"{folder / 2**20:.1f} MiB", f"{folder / model:.1f}×", f"{start:.2f} s")


def keyed(rig):
    path = rig.file("clicks", "bin")

    def trips():
        with daemon("--algorithm", "auto") as started:
            started.call(**next(packed_batches(rig.workload("clicks"), 20_000)))
            return run(started.address, "probe", "keyed", path)

    (times,) = rig.in_turn(trips)
    heading("One `clicks` row and `auto`, in milliseconds", "A prediction", "Median", "99th percentile", "× plain")
    for place, title in enumerate(["Plain", "Keyed, with `wait: false`", "Keyed"]):
        middle, tail, _ = times[3 * place:3 * place + 3]
        row(title, f"{1000 * middle:.3f}", f"{1000 * tail:.3f}", ratio(middle, times[0]))
