"""Reading a million samples, beside `perf c2c report --stdio --no-source`."""
import collections
import multiprocessing
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import support
from shapes import FIRST_OF_THE_TAIL, SHAPES

ROUNDS, MILLION = 5, 10**6
# How many times as fast as perf, and in what part of its memory.
TARGETS = {"long_tail": (60, 40), "chains": (60, 40), "few_lines": (30, 15)}
LONGEST_FOR_SCATTERED_CODE = 3
PERF_PATIENCE = 60  # seconds, after which it is not run again
COUNTS = {"samples": "Total records", "loads": "Load Operations", "stores": "Store Operations",
          "local_hitm": "Load Local HITM", "remote_hitm": "Load Remote HITM",
          "shared_lines": "Total Shared Cache Lines", "shared_loads": "Load HITs on shared lines",
          "shared_stores": "Store HITs on shared lines"}


def in_a_child(function, *arguments):
    """Since a later child's peak of memory starts at our own."""
    with multiprocessing.Pool(1) as pool:
        return pool.apply(function, arguments)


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


def compare_with_perf(results, shape, path, runs, seconds, peak):
    their_seconds, their_peak = show_runs(results, "perf", runs)
    faster, smaller = TARGETS.get(shape, (0, 0))
    results.show("speed", f"{their_seconds / seconds:.0f} times perf's",
                 faster and f"at least {faster}", their_seconds / seconds >= faster)
    results.show("memory", f"1/{their_peak / peak:.0f} of perf's",
                 smaller and f"at most 1/{smaller}", their_peak / peak >= smaller)
    if shape == "timer":  # perf finds no HITMs there, and so no lines
        worst = support.report(path)["lines"][:1]
        shown = "".join(f"{line['verdict']}, {line['share']:.1%}" for line in worst) or "none"
        results.show("the worst line", shown, f"false, {FIRST_OF_THE_TAIL:.1%}", any(
            line["verdict"] == "false" and abs(line["share"] / FIRST_OF_THE_TAIL - 1) < 0.05
            for line in worst))
        return
    totals = support.report("--stats", path)["totals"]
    wrong = [key for key, label in COUNTS.items()
             if totals[key] != int(re.search(rf"\n +{label}\s*:\s*(\d+)", runs[0].text).group(1))]
    results.show("counts that differ from perf's", ", ".join(wrong) or "none", "exact", not wrong)


def measure_shape(results, shape, folder):
    print(f" {shape}: {SHAPES[shape].__doc__}")
    perf, flags = support.find_perf(), ["report", "--stdio", "--no-source", "-i"]
    small = in_a_child(SHAPES[shape], Path(folder, "small.data"), MILLION)
    large = shape in TARGETS and in_a_child(SHAPES[shape], Path(folder, "big.data"), 10 * MILLION)
    os.sync()
    # In turns, since the speed of a shared host drifts by a factor of two within a minute.
    ours, ours_large, theirs = [], [], []
    for _ in range(ROUNDS):
        ours += [timed(support.LINESCOPE, *flags, small) for _ in range(3)]
        ours_large += [timed(support.LINESCOPE, *flags, large)] if large else []
        if perf and sum(run.seconds for run in theirs) < PERF_PATIENCE:
            theirs.append(timed(perf, "c2c", *flags, small))

    seconds, peak = show_runs(results, "linescope", ours)
    if shape == "scattered_code":
        results.show("its time", f"{seconds:.1f} s", f"at most {LONGEST_FOR_SCATTERED_CODE} s",
                     seconds <= LONGEST_FOR_SCATTERED_CODE)
    if large:
        growth = show_runs(results, "linescope, ten times the samples", ours_large)[0] / seconds
        results.show("growth", f"{growth:.1f} times as long", "at most 12", growth <= 12)
    if perf:
        compare_with_perf(results, shape, small, theirs, seconds, peak)
    else:
        print("  perf is not installed, so there is nothing to compare with")


def measure(results, *shapes):
    for shape in shapes or SHAPES:
        with tempfile.TemporaryDirectory(dir=support.BUILD) as folder:
            measure_shape(results, shape, folder)
