"""A target with over 100 MB of debug info."""
import os
import re
import subprocess
import time

import support
from live import User
from live_cost import attached

TYPES, MEMBERS, COPIES = 1000, 40, 200


def ballast():
    """All is static, so that many copies of the object can be linked."""
    members = " ".join(f"long member{number};" for number in range(MEMBERS))
    return "".join(f"""struct type{number} {{ {members} }};
        __attribute__((used)) static struct type{number} *variable{number};
        __attribute__((used)) static long get{number}(struct type{number} *object)
        {{ return object->member1; }}\n""" for number in range(TYPES))


def build(folder):
    (folder / "ballast.c").write_text(ballast())
    for words in (["-c", "ballast.c"],
                  ["-D_GNU_SOURCE", "-pthread", *["ballast.o"] * COPIES,
                   support.ROOT / "tests/workloads/false_atomic.c", "-o", "large"]):
        subprocess.run(["cc", "-O1", "-g", *words], cwd=folder, check=True)
    sections = subprocess.check_output(["size", "-A", folder / "large"], text=True)
    return sum(map(int, re.findall(r"^\.debug_\w+ +(\d+)", sections, re.MULTILINE)))


def measure_target(results, user):
    with user.workload("large") as target:
        with attached(user, target.pid) as workbench:
            workbench.read_until(b"WWWWWWWW", 30)
            first = time.monotonic() - workbench.started
        results.show("first finding", f"{first:.2f} s", "within 2 s", first <= 2)
        with attached(user, target.pid) as workbench:
            is_named = workbench.read_until(b"consumed", 60)
            results.show("field names", f"{time.monotonic() - workbench.started:.2f} s", "fill in",
                         is_named)
        totals = user.report("-p", target.pid, "--duration", 4)["totals"]
        results.show("samples lost meanwhile", f"{totals['lost']} of {totals['samples']}", "none",
                     totals["samples"] and not totals["lost"])


def measure(results):
    user = User(os.geteuid())
    with user.folder:
        if refusal := user.refusal():
            print(f"  skipped: {refusal}")
            return
        size = build(user.home) / 1e6
        results.show("debug info", f"{size:.0f} MB", "over 100 MB", size > 100)
        measure_target(results, user)
