"""bench.py [live] [files]: measures, prints each figure beside its target, and fails on a miss."""
import sys

import file_speed
import live_cost
from measure import Results

PARTS = {"live": live_cost, "files": file_speed}


def main(names):
    results = Results()
    for name in names or PARTS:
        print(PARTS[name].__doc__)
        PARTS[name].measure(results)
    return 1 if results.missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
