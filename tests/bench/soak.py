"""Memory and descriptors over a long run on a churning target, with keys being pressed."""
import os
import random
import re
import time
from pathlib import Path

from interference import descriptors
from live_cost import attached, sampling_users

MINUTES = float(os.environ.get("SOAK_MINUTES", 30))
KEYS = [*"1234567jjkkalw+cWZZA<>b", "\r", "\r", "\t"]
BOUND_MIB = 512


def resident_mib(pid):
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def measure(results):
    for who, user in sampling_users(only_first=True):
        chance, memory, held = random.Random(1), [], []
        with user.workload("churn") as target, attached(user, target.pid) as workbench:
            while time.monotonic() < workbench.started + 60 * MINUTES:
                os.write(workbench.terminal, chance.choice(KEYS).encode())
                workbench.read_until(None, 0.5)
                memory.append(resident_mib(workbench.process.pid))
                held.append(descriptors(workbench.process.pid))
        for what, values, slack in ("MiB", memory, 16), ("descriptors", held, 16):
            part = len(values) // 6
            peaks = [max(values[index * part:(index + 1) * part]) for index in range(6)]
            results.show(f"most {what} in each sixth, {who}",
                         " ".join(f"{peak:.0f}" for peak in peaks), "flat in the second half",
                         peaks[5] <= max(peaks[:4]) * 1.1 + slack and max(memory) < BOUND_MIB)
