"""Recordings of known chains in a real binary, and `linescope diff` on them."""
import json
import random
import re
import subprocess
from pathlib import Path

import support
from perfdata import START, Event, Recording

USER_MARK, KERNEL_MARK = 2**64 - 512, 2**64 - 128
KERNEL_CODE = 0xffffffff81000000
USER_BRANCHES, ANY_BRANCH, CALL_STACK, HW_INDEX = 1, 1 << 3, 1 << 11, 1 << 17
SECTIONS = ("matched", "changed", "old_only", "new_only")
HAS_BRANCHES = 15
MILLISECOND = 10**6
STEPS = 6

BASIC = ("ip", "tid", "time", "id", "cpu", "period")
CLOCK = dict(fields=(*BASIC, "chain"), name="cpu-clock", type=1, config=0)
CYCLES = dict(CLOCK, name="cycles", type=0)
BRANCHES = dict(CYCLES, fields=(*BASIC, "branches"), branch_type=ANY_BRANCH)


def source_text(functions=12):
    """Function fN has STEPS statements, each on its line and with a number that finds it."""
    return "volatile long sink;\n" + "".join(
        f"\nvoid f{number}(void)\n{{\n"
        + "".join(f"    sink += {1000 + number * STEPS + step};\n" for step in range(STEPS))
        + "}\n" for number in range(functions)) + "\nint main(void)\n{\n    return 0;\n}\n"


class Program:
    """`at(n, step)` is an address in that statement of fN, and `source(n, step)` its line."""

    def __init__(self, folder, text=None, strip=None, base=0x555555400000):
        text = text or source_text()
        Path(folder).mkdir(exist_ok=True)
        self.folder, self.path, self.base = Path(folder), Path(folder, "program"), base
        Path(folder, "program.c").write_text(text)
        subprocess.run(["gcc", "-O0", "-g", "-fPIE", "-pie", "program.c", "-o", "program"],
                       cwd=folder, check=True)
        table = subprocess.run(["readelf", "-W", "--debug-dump=decodedline", self.path],
                               capture_output=True, text=True, check=True).stdout
        self.offsets = {int(line): int(address, 16) for line, address in
                        reversed(re.findall(r"program\.c +(\d+) +(0x\w+)", table))}
        self.lines = {int(found[1]) - 1000: number
                      for number, line in enumerate(text.split("\n"), 1)
                      if (found := re.search(r"= (1\d\d\d)\b", line))}
        if strip:
            subprocess.run(["strip", strip, self.path], check=True)

    def at(self, function, step=0):
        return self.base + self.offsets[self.lines[function * STEPS + step]] + 1

    def source(self, function, step=0):
        return f"program.c:{self.lines[function * STEPS + step]}"

    def recording(self, kind=CLOCK, order="<", **changes):
        made = Recording([Event(**{**kind, **changes})], order=order)
        if "branches" in made.events[0].fields:
            made.features[HAS_BRANCHES] = b""
        made.comm(100, "program", is_exec=True)
        made.mmap(100, self.base, self.path.stat().st_size + 4095 & ~4095, self.path, code=True)
        return made

    def chain(self, frames):
        """Each frame is a function's number, or that and a step."""
        return [USER_MARK, *(self.at(*frame) if isinstance(frame, tuple) else self.at(frame)
                             for frame in frames)]

    def calls(self, path, counts, kind=CLOCK, gap=MILLISECOND):
        """`counts` gives the samples of each chain; those of () have none."""
        made = self.recording(kind)
        chains = [frames for frames, count in counts.items() for _ in range(count)]
        for number, frames in enumerate(chains, 1):
            made.sample(ip=self.at(0), chain=frames and self.chain(frames), period=MILLISECOND,
                        time=START + number * gap)
        return made.write(path)

    def stream(self, branches):
        """Each branch is (from, to, cycles, mispredicted), with (function, step) for a place."""
        return [(self.at(*start), self.at(*end), *rest) for start, end, *rest in branches]

    def streams(self, path, counts, **options):
        made = self.recording(BRANCHES, **options)
        for branches, count in counts.items():
            stream = self.stream(branches)
            for _ in range(count):
                made.sample(ip=stream[0][1], branches=made.branch_stack(stream))
        return made.write(path)


def random_streams(seed, count, length, functions):
    """Without loops, and each with its own newest target: perf shows only what follows a fork."""
    chance = random.Random(seed)
    places = [(function, step) for function in range(functions) for step in range(STEPS)]
    return [tuple((start, newest if not index else chance.choice(places), chance.randrange(1, 40))
                  for index, start in enumerate(chance.sample(places, length)))
            for newest in chance.sample(places, count)]


def diff(*arguments, run=support.run, **options):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")
    return json.loads(run("diff", "--json", *arguments, **options).stdout, parse_constant=refuse)


def sizes(result):
    return [len(result[section]) for section in SECTIONS]


def symbols(chain):
    return [frame["symbol"] for frame in chain["frames"]]


def sources(chain):
    return [frame["source"] for frame in chain["frames"]]


def significant(result):
    return [entry for section in (*SECTIONS, "lines") for entry in result[section]
            if entry["significant"]]
