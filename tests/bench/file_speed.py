"""Reading a recording, beside `perf c2c report --stdio --no-source`."""
import collections
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import support
from perfdata import (CODE, FINISHED_ROUND, HEAP, L1_LOAD, L1_STORE, LOCAL_HITM, REMOTE_HITM, START,
                      Recording, source)

THREADS, HOT_LINES, COLD_LINES = 16, 40, 200_000
ROUNDS = 5
PER_RING = 500  # samples that a CPU's ring gives in one round
INTERVAL = 250_000  # 4,000 Hz
HOT = [LOCAL_HITM] * 3 + [REMOTE_HITM] + [L1_STORE] * 3 + [L1_LOAD]
COLD = [L1_LOAD, source("load", "HIT L2"), source("load", "HIT L3"), source("load", "HIT RAM"),
        L1_STORE]
COUNTS = {"samples": "Total records", "loads": "Load Operations", "stores": "Store Operations",
          "local_hitm": "Load Local HITM", "remote_hitm": "Load Remote HITM",
          "shared_lines": "Total Shared Cache Lines", "shared_loads": "Load HITs on shared lines",
          "shared_stores": "Store HITs on shared lines"}


def rounds(made, samples):
    """As perf writes them: ring by ring, so that they must be sorted."""
    pack, bits = made.sample_packer(), random.Random(1).getrandbits
    for first in range(0, samples // THREADS, PER_RING):
        for cpu in range(THREADS):
            chunk = []
            for tick in range(first, first + PER_RING):
                if bits(20) % 10 < 3:
                    line = bits(20) % HOT_LINES
                    address, ip = HEAP + 64 * line + 4 * cpu, CODE + 16 * line + 8 * bits(1)
                    data_src = HOT[bits(3)]
                else:
                    address = HEAP + 64 * (HOT_LINES + bits(30) % COLD_LINES) + 8 * bits(3)
                    ip, data_src = CODE + 4096 + 8 * bits(6), COLD[bits(20) % len(COLD)]
                when = START + 10**6 + tick * INTERVAL + bits(17)
                chunk.append(pack(ip, 100, 100 + cpu, when, address, 1, cpu, 1000, 30 + bits(8),
                                  data_src, address))
            yield b"".join(chunk)
        yield made.frame(FINISHED_ROUND)


def write_recording(path, samples):
    made = Recording(cpus=THREADS, nodes={0: "0-7", 1: "8-15"}).process()
    return made.write(path, rounds(made, samples))


Run = collections.namedtuple("Run", "seconds peak text")


def timed(*words):
    with tempfile.TemporaryFile("w+") as out:
        start = time.monotonic()
        child = subprocess.Popen(words, stdout=out, stderr=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - start
        assert child.returncode == 0, words
        out.seek(0)
        # A child's peak starts at our own, so keep only the totals that perf prints first.
        return Run(seconds, usage.ru_maxrss / 1024, out.read(8192))


def show_runs(results, what, runs):
    """Gives the median seconds and the peak MiB."""
    seconds, peak = sorted(run.seconds for run in runs), max(run.peak for run in runs)
    median = statistics.median(seconds)
    results.show(what, f"{median:.2f} s ({seconds[0]:.2f} to {seconds[-1]:.2f}), {peak:.0f} MiB")
    return median, peak


def compare_with_perf(results, path, runs, seconds, peak):
    their_seconds, their_peak = show_runs(results, "perf, 1 million samples", runs)
    results.show("speed", f"{their_seconds / seconds:.0f} times perf's", "at least 30",
                 their_seconds / seconds >= 30)
    results.show("memory", f"1/{their_peak / peak:.0f} of perf's", "at most 1/15",
                 their_peak / peak >= 15)
    totals = support.report(path)["totals"]
    wrong = [key for key, label in COUNTS.items()
             if totals[key] != int(re.search(rf"\n +{label}\s*:\s*(\d+)", runs[0].text).group(1))]
    results.show("counts that differ from perf's", ", ".join(wrong) or "none", "exact", not wrong)


def measure(results):
    perf, flags = support.find_perf(), ["report", "--stdio", "--no-source", "-i"]
    with tempfile.TemporaryDirectory(dir=support.BUILD) as folder:
        small = write_recording(Path(folder, "small.data"), 10**6)
        large = write_recording(Path(folder, "large.data"), 10**7)
        os.sync()
        # In turns, since the speed of a shared host drifts by a factor of two within a minute.
        ours, ours_large, theirs = [], [], []
        for _ in range(ROUNDS):
            ours += [timed(support.LINESCOPE, *flags, small) for _ in range(5)]
            ours_large.append(timed(support.LINESCOPE, *flags, large))
            theirs += [timed(perf, "c2c", *flags, small)] if perf else []

        seconds, peak = show_runs(results, "linescope, 1 million samples", ours)
        growth = show_runs(results, "linescope, 10 million samples", ours_large)[0] / seconds
        results.show("ten times the samples", f"{growth:.1f} times as long", "at most 12",
                     growth <= 12)
        if perf:
            compare_with_perf(results, small, theirs, seconds, peak)
        else:
            print("  perf is not installed, so there is nothing to compare with")
