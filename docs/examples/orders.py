"""Prints made-up orders as CSV, of which about one in 25 is fraud: python3 orders.py SEED ROWS [cents]"""

import random
import sys


def main(seed: int, rows: int, in_cents: bool) -> None:
    rng = random.Random(seed)
    print("amount,account_days,country,device,fraud")
    for _ in range(rows):
        amount, days = rng.lognormvariate(3.5, 0.7), rng.randint(1, 900)
        country, device = rng.choice(["no", "se", "dk", "fi"]), rng.choice(["phone", "laptop", "tablet"])
        odd_pair = (country, device) in {("dk", "tablet"), ("se", "phone")}
        risk = amount / 25 - days / 250 + 3 * odd_pair - 5 + rng.gauss(0, 0.8)
        print(f"{amount * (100 if in_cents else 1):.2f},{days},{country},{device},{int(risk > -0.5)}")


main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:] == ["cents"])
