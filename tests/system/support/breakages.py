"""Tables as named examples, and the ways in which a stream of them goes wrong."""

import random

from public_sets import table

TABLES = ["adult", "magic", "nursery", "pendigits", "phoneme", "segment", "spambase"]


def number_or_word(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


def named_table(folder, name):
    names, *rows = table(folder / f"tables/{name}.csv.gz")
    return [{"x": dict(zip(names, map(number_or_word, row[:-1]))), "y": row[-1]} for row in rows]


def orders(seed, count):
    """Made-up orders. One field is mostly 0, one is often absent, and one is a date."""
    rng, made = random.Random(seed), []
    for _ in range(count):
        x = {"amount": round(rng.lognormvariate(3.5, 0.8), 2), "age": rng.randint(18, 80),
             "refund": rng.lognormvariate(5, 0.5) * (rng.random() < 0.1), "country": rng.choice(["no", "se", "dk"]),
             "coupon": rng.choice(["spring", "vip", None, None])}
        risk = x["amount"] / 15 - x["age"] / 15 + 2 * (x["country"] == "dk") - 1.5
        made.append({"x": x, "y": int(risk + rng.gauss(0, 0.7) > 0)})
    return made


def classes_of(examples):
    return sorted({example["y"] for example in examples})


def unlabelled(examples):
    return [{key: value for key, value in example.items() if key != "y"} for example in examples]


def with_field(examples, name, change):
    return [{**example, "x": {**example["x"], name: change(example["x"][name])}} for example in examples]


def renamed(examples, name, new_name):
    return [{**example, "x": {new_name if key == name else key: value for key, value in example["x"].items()}}
            for example in examples]


def with_labels(examples, labels):
    return [{**example, "y": y} for example, y in zip(examples, labels)]


def breakages(examples, number):
    """For each, the examples as it leaves them and the alarms that it calls for. `number` is a field of numbers."""
    low, high = classes_of(examples)
    labels = [example["y"] for example in examples]
    return {
        "vanishes": (with_field(examples, number, lambda _: None), {("missing", number)}),
        "turns to 0": (with_field(examples, number, lambda _: 0), {("missing", number)}),
        "is renamed": (renamed(examples, number, "other"), {("missing", number), ("unknown", "other")}),
        "comes as text": (with_field(examples, number, str), {("type", number)}),
        "grows 100 times": (with_field(examples, number, lambda value: value * 100), {("unit", number)}),
        "shrinks 10 times": (with_field(examples, number, lambda value: value / 10), {("unit", number)}),
        "labels are swapped": (with_labels(examples, [low if y == high else high for y in labels]), {("error", None)}),
        "labels are mixed up": (with_labels(examples, labels[::-1]), {("error", None), ("baseline", None)}),
    }


def alarms_of(daemon, model="default"):
    return {(alarm["kind"], alarm["field"]): alarm for alarm in daemon.call("stats", model=model)["alarms"]}


def first_alarms(daemon, examples, op="learn", model="default", step=100):
    """Sends the examples, and gives each alarm as it first was, with the number of rows that it took."""
    found = {}
    for start in range(0, len(examples), step):
        part = examples[start:start + step]
        daemon.call(op, model=model, examples=part if op == "learn" else unlabelled(part))
        for name, alarm in alarms_of(daemon, model).items():
            found.setdefault(name, {**alarm, "rows": start + len(part)})
    return found


def serve_and_label(daemon, examples, delay=0, model="default", step=100):
    """Predicts each with a key, labels it `delay` rows later, and returns the labels that were served."""
    served = []
    for start in range(0, len(examples) + delay, step):
        keyed = [{**example, "key": start + i} for i, example in enumerate(unlabelled(examples[start:start + step]))]
        served += daemon.call("predict", model=model, examples=keyed)["labels"]
        due = range(max(start - delay, 0), min(start - delay + step, len(examples)))
        daemon.call("label", model=model, examples=[{"key": key, "y": examples[key]["y"]} for key in due])
    return served
