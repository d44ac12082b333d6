"""Memory and descriptors over a long run on a churning target, with keys being pressed."""
import contextlib
import os
import random
import re
import time
from pathlib import Path

from interference import descriptors
from live_cost import Workbench, sampling_users

MINUTES = float(os.environ.get("SOAK_MINUTES", 60))
PARTS = 6
BOUND_MIB = 512
LOOKING = [*"123457jjkkalwZZA<>+", "\r", "\r", "\t"]
# These start the count anew or read the records again, so the tables stay small.
RECOUNTING = [*"6cWb"]
FAST = ("-F", 4000)
# Counting anew reads all records that are kept. This file is full within minutes.
SMALL_FILE = ("--max-size", "16M")


def resident_mib(pid):
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


class Soaked:
    def __init__(self, name, workbench, keys):
        self.name, self.workbench, self.keys = name, workbench, keys
        self.chance = random.Random(name)
        self.memory, self.held = [], []

    def step(self):
        os.write(self.workbench.terminal, self.chance.choice(self.keys).encode())
        self.workbench.read_until(None, 0.12)
        self.memory.append(resident_mib(self.workbench.process.pid))
        self.held.append(descriptors(self.workbench.process.pid))

    def show(self, results):
        for what, values in ("MiB", self.memory), ("descriptors", self.held):
            size = len(values) // PARTS
            peaks = [max(values[index * size:(index + 1) * size]) for index in range(PARTS)]
            results.show(f"most {what} in each sixth, {self.name}",
                         " ".join(f"{peak:.0f}" for peak in peaks), "flat in the second half",
                         peaks[5] <= max(peaks[:4]) * 1.1 + 16 and max(self.memory) < BOUND_MIB)


def measure(results):
    if not (users := sampling_users()):
        return
    name, weakest = users[-1]
    with weakest.workload("churn") as target, contextlib.ExitStack() as stack:
        runs = [Soaked(who, Workbench(stack, user, target.pid), LOOKING + RECOUNTING)
                for who, user in users]
        runs.append(Soaked(f"{name}, filling", Workbench(stack, weakest, target.pid, *FAST),
                           LOOKING))
        runs.append(Soaked(f"{name}, small file",
                           Workbench(stack, weakest, target.pid, *SMALL_FILE),
                           LOOKING + RECOUNTING))
        end = time.monotonic() + 60 * MINUTES
        while time.monotonic() < end:
            for run in runs:
                run.step()
    for run in runs:
        run.show(results)
