"""Prints made-up deliveries as CSV, with the minutes that each took: python3 deliveries.py SEED ROWS"""

import random
import sys

MINUTES_A_KM = {"bike": 4.0, "scooter": 2.5, "van": 2.0}


def main(seed: int, rows: int) -> None:
    rng = random.Random(seed)
    print("km,hour,vehicle,minutes")
    for _ in range(rows):
        km, hour, vehicle = rng.uniform(0.5, 12), rng.randint(7, 22), rng.choice(list(MINUTES_A_KM))
        is_in_traffic = vehicle == "van" and hour in (8, 9, 16, 17)
        minutes = 6 + km * MINUTES_A_KM[vehicle] * (2.2 if is_in_traffic else 1) + rng.gauss(0, 2)
        print(f"{km:.1f},{hour},{vehicle},{minutes:.1f}")


main(int(sys.argv[1]), int(sys.argv[2]))
