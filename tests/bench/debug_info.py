"""Naming a large program, as in debug-info:/usr/bin/ceph-osd with its debug package installed."""
import random
import re
import subprocess
import tempfile
from pathlib import Path

import support
from file_speed import in_a_child, show_runs, timed
from perfdata import CODE, HEAP, Recording
from shapes import places_in

FEW, MANY = 40, 20_000
LEAST_FOR_LIBDW = """#include <elfutils/libdw.h>
#include <fcntl.h>
int main(int, char **words) { return !dwarf_begin(open(words[1], O_RDONLY), DWARF_C_READ); }
"""


def debug_file_of(program):
    notes = subprocess.check_output(["readelf", "-n", program], text=True)
    start, rest = re.search(r"Build ID: (..)(\w+)", notes).groups()
    separate = Path(f"/usr/lib/debug/.build-id/{start}/{rest}.debug")
    return separate if separate.exists() else program


def write_recordings(folder, program):
    """Pairs of accesses from all over the program fight, on up to 500 lines."""
    accesses, _ = places_in(program)
    for addresses in FEW, MANY:
        choose, made = random.Random(1), Recording()
        made.comm(100, "server", is_exec=True)
        made.mmap(100, CODE, 1 << 27, program, code=True, device=(8, 1), inode=1)
        made.mmap(100, HEAP, 1 << 24)
        for pair in range(addresses // 2):
            made.fight(HEAP + 64 * (pair % 500), rounds=3, ips=choose.sample(accesses, 2))
        made.write(Path(folder, f"{addresses}.data"))


def measure(results, program):
    with tempfile.TemporaryDirectory(dir=support.BUILD) as folder:
        in_a_child(write_recordings, folder, program)
        opener = Path(folder, "opener")
        subprocess.run(["cc", "-xc", "-", "-ldw", "-o", opener], input=LEAST_FOR_LIBDW, text=True,
                       check=True)
        show_runs(results, "libdw, only opening the file",
                  [timed(opener, debug_file_of(program)) for _ in range(3)])
        for addresses, longest, most in (FEW, 3, 300), (MANY, None, 1024):
            path = Path(folder, f"{addresses}.data")
            seconds, peak = show_runs(results, f"a report on {addresses} addresses", [
                timed(support.LINESCOPE, "report", "--stdio", "-i", path) for _ in range(3)])
            if longest:
                results.show("its time", f"{seconds:.1f} s", f"at most {longest} s",
                             seconds <= longest)
            results.show("its memory", f"{peak:.0f} MiB", f"at most {most} MiB", peak <= most)
