"""The tables of docs/choosing.md: what a model that chooses earns, and whether its estimates can be trusted."""

import collections
import itertools
import math
import random
import statistics
import tempfile
import time

import bandits
import peers
import public_sets
import wabbit
from bandits import misses_late, play, start
from harness import BUILD, Daemon
from report import heading, row, show

SEEDS = range(3)
LAG = 500  # rounds
RUNS = 200
DRAWS = 500_000


def mean_percent(runs):
    return 100 * statistics.mean(map(statistics.mean, runs))


def news(folder, seed, count=50_000):
    return bandits.from_news(public_sets.news_world(folder)(seed, count))


def earned(daemon, world, **how):
    def run(seed):
        start(daemon, seed=seed)
        return play(daemon, world(seed), **how)

    return mean_percent(map(run, SEEDS))


def earned_by_wabbit(world, **how):
    """By each of its explorers."""
    return [mean_percent(wabbit.play(explorer, seed, world(seed), **how) for seed in SEEDS)
            for explorer in wabbit.EXPLORERS]


def play_by_the_clock(daemon, rounds, round_s):
    """Only clicks are reported. The rounds keep a steady pace, so that keys expire LAG rounds after their choices."""
    expected, begin = [], time.monotonic()
    for now, r in enumerate(rounds):
        while time.monotonic() < begin + now * round_s:
            pass
        place = bandits.choose(daemon, r, now)
        expected.append(r.chances[place])
        if r.rewards[place]:
            daemon.call("reward", model="bandit", key=now, reward=r.rewards[place])
    return expected, (time.monotonic() - begin) / len(expected)


def earned_with_expiry(world, round_s=0.001):
    """On disk. It also gives the rounds that a key really waited, since the machine may not have kept the pace."""
    with tempfile.TemporaryDirectory(dir=BUILD) as home, Daemon(home).start() as daemon:
        runs = []
        for seed in SEEDS:
            start(daemon, seed=seed, key_seconds=LAG * round_s)
            runs.append(play_by_the_clock(daemon, list(world(seed)), round_s))
    return mean_percent(expected for expected, _ in runs), LAG * round_s / max(spent for _, spent in runs)


def table_news(daemon, folder):
    def world(seed):
        return news(folder, seed)

    ways = [{}, {"delay": misses_late(LAG)}, {"delay": misses_late(LAG), "every": LAG}]
    heading("Percent of expected clicks on the news site", "A reward of 0 comes", "At once", f"{LAG} rounds late",
            f"The same, in clumps of {LAG}", f"As a default, after {LAG} rounds")
    expiring, waited = earned_with_expiry(world)
    show("perceptd", [*(earned(daemon, world, **how) for how in ways), expiring])
    if wabbit.is_installed():
        all_six = [earned_by_wabbit(world, **how) for how in ways]
        show(f"{peers.vw_name()}, default", [six[0] for six in all_six])
        show("Its best of six, in hindsight", [max(six) for six in all_six])
    uniform, best = (mean_percent([pick(r.chances) for r in world(seed)] for seed in SEEDS)
                     for pick in (statistics.mean, max))
    print(f"\nChoosing uniformly gets {uniform:.2f}, and the best possible {best:.2f}. "
          f"Keys expired after {waited:.0f} rounds or more.")


def table_losses(daemon, folder):
    sets = {name: public_sets.examples_of(folder, name) for name in ("digits", "ag_news")}
    sets["agaricus"] = public_sets.indexed_rows(folder / public_sets.AGARICUS)
    sets.update({name: public_sets.table_examples(folder, name) for name in ("pendigits", "segment", "adult")})
    sets["banking77"] = public_sets.banking77(folder)[0]
    worlds = [lambda _, rounds=list(bandits.from_classes(examples)): rounds for examples in sets.values()]
    heading("Percent lost, where the right class earns 1", "", *sets)
    show("perceptd", [100 - earned(daemon, world) for world in worlds])
    if wabbit.is_installed():
        all_six = [earned_by_wabbit(world) for world in worlds]
        show(f"{peers.vw_name()}, default", [100 - six[0] for six in all_six])
        show("Its best of six, in hindsight", [100 - max(six) for six in all_six])


def dirtied(rounds, seed):
    """One age in 200 is 9999, one in 20 is missing, and one price in 200 is in cents."""
    rng = random.Random(seed)
    for r in rounds:
        luck = rng.random()
        if luck < 0.055:
            r.offer["x"]["age"] = 9999 if luck < 0.005 else None
        for action in r.offer["actions"]:
            action["x"]["price"] *= 100 if rng.random() < 0.005 else 1
        yield r


def table_shop(daemon, _):
    def shop(seed):
        return bandits.shop(seed, 20_000)

    def with_rewards(change):
        return lambda seed: bandits.with_rewards(shop(seed), change(random.Random(seed)))

    worlds = {
        "Clicks": shop,
        "Dirty": lambda seed: dirtied(shop(seed), seed),
        "Amounts with a long tail": with_rewards(lambda rng: lambda r: r * 40 * rng.lognormvariate(0, 1)),
        "Costs of about 1,000": with_rewards(lambda rng: lambda r: 5 * r - rng.gauss(1000, 1)),
        "One reward in 1,000 is 1e6": with_rewards(lambda rng: lambda r: 1e6 if rng.random() < 0.001 else r),
    }
    heading("Percent of expected clicks in the simulated shop", "", *worlds)
    show("Rewards at once", [earned(daemon, world) for world in worlds.values()])
    show(f"Rewards of 0 come {LAG} rounds late",
         [earned(daemon, world, delay=misses_late(LAG)) for world in worlds.values()])
    uniform, best = (mean_percent([pick(r.chances) for r in shop(seed)] for seed in SEEDS)
                     for pick in (statistics.mean, max))
    print(f"\nChoosing uniformly gets {uniform:.2f}, and the best possible {best:.2f}.")


def coverage(daemon, world, **how):
    """For each estimate, the percent of runs in which its interval held the truth, and its median width."""
    held, widths = collections.Counter(), collections.defaultdict(list)
    for seed in range(RUNS):
        rounds = list(world(seed))
        start(daemon, seed=seed)
        truth = bandits.true_values(rounds, play(daemon, rounds, **how))
        estimates = daemon.call("stats", model="bandit")["estimates"]["choices"]
        for name, value in truth.items():
            held[name] += bandits.holds(estimates[name], value)
            if estimates[name]["lower"] is not None:
                widths[name].append(estimates[name]["upper"] - estimates[name]["lower"])
    return [f"{100 * held[name] / RUNS:.1f} (±{statistics.median(widths[name]) / 2:.3f})" for name in truth]


def table_intervals(daemon, folder):
    digits = public_sets.examples_of(folder, "digits")

    def amounts(seed):
        rng = random.Random(seed)
        return bandits.with_rewards(bandits.shop(seed, 2000), lambda r: r * rng.lognormvariate(-0.5, 1))

    heading(f"Percent of {RUNS} runs whose 95% intervals held the true value, and half their median width", "",
            "Earned", "Uniform", "First action")
    row("The news site, 3,000 rounds", *coverage(daemon, lambda seed: news(folder, seed, 3000)))
    row(f"The same, with rewards of 0 sent {LAG} rounds late",
        *coverage(daemon, lambda seed: news(folder, seed, 3000), delay=misses_late(LAG)))
    row("digits", *coverage(daemon, lambda _: bandits.from_classes(digits)))
    row("Three segments with clear tastes, 1,000 rounds", *coverage(daemon, lambda seed: bandits.tastes(seed, 1000)))
    row("The shop's amounts, 2,000 rounds", *coverage(daemon, amounts))


def table_draws(daemon, folder):
    rounds = news(folder, 0, 2001)
    start(daemon)
    play(daemon, itertools.islice(rounds, 2000))
    offer = next(rounds).offer
    counts, stated = collections.Counter(), {}
    for key in range(DRAWS):
        choice = daemon.call("choose", model="bandit", key=f"draw-{key}", wait=False, **offer)
        daemon.call("cancel", model="bandit", key=choice["key"])
        counts[choice["action"]] += 1
        stated[choice["action"]] = choice["probability"]
    heading(f"{DRAWS:,} draws for one reader of the news site", "Action", "Stated probability", "Share",
            "Standard errors apart")
    for action, count in counts.most_common():
        p = stated[action]
        row(action, f"{p:.5f}", f"{count / DRAWS:.5f}", f"{(count / DRAWS - p) / math.sqrt(p * (1 - p) / DRAWS):+.1f}")
    print(f"\nThe stated probabilities add up to {sum(stated.values()):.12f}.")


TABLES_OF_CHOOSING = {"news": table_news, "losses": table_losses, "shop": table_shop, "intervals": table_intervals,
                      "draws": table_draws}
