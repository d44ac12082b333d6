"""Comparing two recordings of branches, beside `perf diff --stream`."""
import random
import tempfile
from pathlib import Path

import support
from chains import BRANCHES, Program, diff, random_streams, sizes, source_text
from file_speed import ROUNDS, show_runs, timed
from perfdata import FINISHED_ROUND

SAMPLES, STREAMS, BRANCH_COUNT, FUNCTIONS = 100_000, 500, 32, 100
PER_ROUND = 500


def rounds(made, streams, seed):
    stacks = [(stream[0][1], made.branch_stack(stream)) for stream in streams]
    weights = [1 / rank**0.5 for rank in range(1, len(stacks) + 1)]
    drawn = random.Random(seed).choices(stacks, weights, k=SAMPLES)
    for number, (ip, stack) in enumerate(drawn, 1):
        made.sample(ip=ip, branches=stack)
        yield made.records.pop()
        if number % PER_ROUND == 0:
            yield made.frame(FINISHED_ROUND)


def measure(results):
    with tempfile.TemporaryDirectory(dir=support.BUILD) as folder:
        program = Program(folder, source_text(FUNCTIONS))
        streams = list(map(program.stream, random_streams(1, STREAMS, BRANCH_COUNT, FUNCTIONS)))
        paths = []
        for seed in 1, 2:
            made = program.recording(BRANCHES)
            paths.append(made.write(Path(folder, f"{seed}.data"), rounds(made, streams, seed)))
        paired = sizes(diff(*paths))
        results.show("streams that pair", str(paired[0]), f"all {STREAMS}",
                     paired == [STREAMS, 0, 0, 0])

        perf = support.find_perf()
        theirs = perf and timed(perf, "diff", "--stream", "-f", *paths)
        if theirs:
            results.show("perf diff --stream", f"{theirs.seconds:.1f} s, {theirs.peak:.0f} MiB")
        for what, flags in ("linescope diff", []), ("linescope diff --json", ["--json"]):
            ours = [timed(support.LINESCOPE, "diff", *flags, *paths) for _ in range(ROUNDS)]
            seconds = show_runs(results, what, ours)[0]
            if theirs:
                ratio = theirs.seconds / seconds
                results.show("speed", f"{ratio:.0f} times perf's", "at least 30", ratio >= 30)
