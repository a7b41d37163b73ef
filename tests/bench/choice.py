"""A choice's round trip beside a plain prediction's, on a durable daemon."""

import random
import struct

import msgpack
from bandits import ids_of
from report import heading, row
from rig import daemon, run
from throughput import ratio

TRIPS = 10_000
LEARNED = 20_000
# The fields of a context and of an action, and how many actions there are.
SHAPES = [(4, 3, 10), (20, 3, 10), (4, 3, 100), (4, 3, 1000)]


def fields(rng, prefix, count):
    """One in three is a number."""
    return {f"{prefix}{k}": rng.uniform(1, 100) if k % 3 == 2 else f"v{rng.randrange(10)}" for k in range(count)}


def offers(shape, count):
    context_fields, action_fields, actions = shape
    rng = random.Random(1)
    catalogue = [{"id": f"item{n}", "x": fields(rng, "a", action_fields)} for n in range(2 * actions)]
    return [{"x": fields(rng, "c", context_fields), "actions": rng.sample(catalogue, actions)} for _ in range(count)]


def as_example(offer):
    """What a model of clicks would be asked for one of the actions."""
    return {"x": {**offer["x"], **offer["actions"][0]["x"], "id": ids_of(offer)[0]}}


def write_requests(path, requests):
    path.write_bytes(b"".join(struct.pack("<I", len(frame)) + frame for frame in map(msgpack.packb, requests)))
    return path


def time_shape(rig, shape):
    trips = min(TRIPS, 1_000_000 // shape[2])
    asked, rng = offers(shape, trips), random.Random(2)
    choices = [{"op": "choose", "model": "bandit", **offer} for offer in asked]
    kinds = [({"op": "predict", **as_example(offer)} for offer in asked),
             ({**request, "key": n, "wait": False} for n, request in enumerate(choices)),
             ({**request, "key": -1 - n} for n, request in enumerate(choices))]
    paths = [write_requests(rig.folder / f"choice-{k}.bin", requests) for k, requests in enumerate(kinds)]

    def measure():
        with daemon("--algorithm", "auto") as started:
            started.call("create", model="bandit", task="choose")
            for _ in range(LEARNED // 100):
                some = [{**offer, "actions": offer["actions"][:1]} for offer in rng.sample(asked, 100)]
                started.call("learn", examples=[{**as_example(offer), "y": rng.randrange(2)} for offer in some])
                started.call("learn", model="bandit", examples=[
                    {**offer, "action": ids_of(offer)[0], "reward": rng.randrange(2)} for offer in some])
            return run(started.address, "probe", "turns", *paths)

    return rig.in_turn(measure)[0][::3]


def choice(rig):
    heading("The median round trip, in milliseconds", "Fields of the context", "Of an action", "Actions",
            "A plain prediction", "A choice, with `wait: false`", "× plain", "A choice")
    for shape in SHAPES:
        plain, at_once, on_disk = time_shape(rig, shape)
        row(*shape, f"{1000 * plain:.3f}", f"{1000 * at_once:.3f}", ratio(at_once, plain), f"{1000 * on_disk:.3f}")
