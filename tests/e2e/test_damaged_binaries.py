"""Seeded damage to each section of a binary costs only names."""
import os
import random
import re
import subprocess

import pytest

from library import Library
from support import memory_cap, report

TRIALS = 4
COUNTS = ("address", "verdict", "samples", "loads", "stores", "local_hitm", "share")


def with_leaks():
    """libelf 0.188 does not free the sections of some damaged files."""
    return os.environ | {"ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":detect_leaks=0"}


def extents_of(path):
    """The offset and size of each section that has bytes in the file."""
    listing = subprocess.check_output(["readelf", "-SW", path], text=True)
    return {name: (int(start, 16), int(size, 16)) for name, kind, start, size in
            re.findall(r"\] (\.\S+) +(\w+) +\w{8,} (\w+) (\w+)", listing)
            if kind != "NOBITS" and int(size, 16)}


def damaged(intact, start, size, trial, chance):
    """In turn: a few bytes changed, the rest of the section wiped, and the file cut within it."""
    data, at = bytearray(intact), start + chance.randrange(size)
    if trial % 4 == 3:
        return data[:at]
    if trial % 4 == 2:
        data[at:start + size] = chance.choice([b"\0", b"\xff", b"\x80"]) * (start + size - at)
    else:
        for _ in range(chance.randrange(1, 6)):
            data[start + chance.randrange(size)] = chance.choice([0, 255, chance.randrange(256)])
    return data


def counts(result):
    return [[line[key] for key in COUNTS] for line in result["lines"]]


@pytest.mark.parametrize("flags", ["-gdwarf-5 -ffunction-sections -O2",
                                   "-gdwarf-4 -fdebug-types-section", "-gz"])
def test_damage_in_each_section(tmp_path, flags):
    library = Library(tmp_path, *flags.split())
    recording = library.record(tmp_path / "perf.data")
    expected = report(recording)
    line, = expected["lines"]
    assert [row["field"] for row in line["accesses"]] == ["queue.head", "queue.tail"]
    intact, extents, chance = library.path.read_bytes(), extents_of(library.path), random.Random(0)
    assert {".symtab", ".eh_frame", ".debug_info", ".debug_line"} <= set(extents)
    for name, (start, size) in extents.items():
        for trial in range(TRIALS):
            library.path.write_bytes(damaged(intact, start, size, trial, chance))
            found = report(recording, preexec_fn=memory_cap, env=with_leaks())
            assert counts(found) == counts(expected), name
