"""The tables of docs/late-labels.md: what is served while labels come late, and some only by silence."""

import contextlib
import statistics
import tempfile

from harness import Daemon
from late_worlds import DAY, HOUR, MINUTE, Clicks, Payments, play, ratios, served_for_the_new_ad, warm_up, with_faults
from report import heading, row

LEARNERS = ["auto", "forest", "logistic"]
SEEDS = range(10)


@contextlib.contextmanager
def model(*flags, **settings):
    with tempfile.TemporaryDirectory() as home, with_faults(Daemon(home, *flags)).start() as daemon:
        daemon.call("create", **settings)
        yield daemon


def spread(values, digits=2):
    return f"{min(values):.{digits}f} to {max(values):.{digits}f}"


def warm_clicks(algorithm, seed):
    world = Clicks(seed)
    with model(algorithm=algorithm, expired_label=0) as daemon:
        warm_up(daemon, world, 30_000)
        return play(daemon, world, 200 * MINUTE, 5, pause=(110 * MINUTE, 170 * MINUTE),
                    kills=(MINUTE, 20 * MINUTE, 91 * MINUTE, 140 * MINUTE))[0]


def cold_clicks(algorithm, seed):
    with model("--in-memory", algorithm=algorithm, expired_label=0) as daemon:
        return play(daemon, Clicks(seed), HOUR, 5)[0]


def table_silence(*_):
    heading("Served over true rate, in the world of clicks", "", "Warm, by ten minutes", "Cold, by the minute",
            "The new ad")
    for algorithm in LEARNERS:
        warm = [warm_clicks(algorithm, seed) for seed in SEEDS]
        cold = [ratio for seed in SEEDS for ratio in ratios(cold_clicks(algorithm, seed), MINUTE, 5 * MINUTE)]
        new_ad = [served_for_the_new_ad(steps) for steps in warm]
        row(f"`{algorithm}`", spread([ratio for steps in warm for ratio in ratios(steps, 10 * MINUTE)]), spread(cold),
            f"{statistics.mean(new_ad):.3f} ({spread(new_ad, 3)})")


def payments(algorithm, seed, is_silent):
    silence = {"expired_label": 0} if is_silent else {}
    with model("--in-memory", algorithm=algorithm, key_seconds=30 * DAY, **silence) as daemon:
        return play(daemon, Payments(seed, confirms=not is_silent), 42 * DAY, 6 * HOUR)[0]


def table_chargebacks(*_):
    heading("A cold model of payments", "", "Negatives", "Most flagged in six hours, %", "Served over true rate")
    for algorithm in LEARNERS:
        for is_silent in (False, True):
            runs = [payments(algorithm, seed, is_silent) for seed in SEEDS]
            flagged = max((step.served > 0.5).mean() for steps in runs for step in steps)
            row(f"`{algorithm}`", "By silence" if is_silent else "Sent", f"{100 * flagged:.1f}",
                spread([ratio for steps in runs for ratio in ratios(steps, 10 * DAY, 12 * DAY)]))


TABLES = {"silence": table_silence, "chargebacks": table_chargebacks}
