"""Prints the made-up log of a shop that shows one of three banners at random: python3 banners.py SEED LINES"""

import json
import random
import sys

BANNERS = ["sale", "news", "app"]


def chance_of_click(banner: str, device: str, visits: int) -> float:
    chances = {"sale": 0.12 - 0.01 * visits, "news": 0.02 + 0.015 * visits, "app": 0.2 if device == "phone" else 0.01}
    return chances[banner]


def main(seed: int, lines: int) -> None:
    rng = random.Random(seed)
    for _ in range(lines):
        device, visits, banner = rng.choice(["phone", "laptop"]), rng.randint(1, 10), rng.choice(BANNERS)
        reward = int(rng.random() < chance_of_click(banner, device, visits))
        print(json.dumps({"x": {"device": device, "visits": visits}, "actions": BANNERS, "action": banner,
                          "reward": reward, "probability": 1 / 3}))


main(int(sys.argv[1]), int(sys.argv[2]))
