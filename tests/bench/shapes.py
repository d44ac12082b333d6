"""Generated recordings of several shapes. Each function writes one of so many samples."""
import itertools
import random
import re
import struct
import subprocess

import support
from perfdata import (C2C_FIELDS, CODE, FINISHED_ROUND, HEAP, L1_LOAD, L1_STORE, LOCAL_HITM,
                      REMOTE_HITM, SAMPLE, START, USER, Event, Recording, source)

THREADS, COLD_LINES, TAIL_LINES, CODE_ADDRESSES, PROCESSES = 16, 200_000, 2000, 2000, 50
FIRST_OF_THE_TAIL = 0.3 / sum(1 / rank for rank in range(1, TAIL_LINES + 1))  # its share
PER_RING = 500  # samples that a CPU's ring gives in one round
INTERVAL = 250_000  # 4,000 Hz
HOT = [LOCAL_HITM] * 3 + [REMOTE_HITM] + [L1_STORE] * 3 + [L1_LOAD]
COLD = [L1_LOAD, source("load", "HIT L2"), source("load", "HIT L3"), source("load", "HIT RAM"),
        L1_STORE]
NODES = {0: "0-7", 1: "8-15"}
USER_CONTEXT = 2**64 - 512


def c2c_events(fields):
    """As perf records them on Intel: loads and stores apart, with an id for each CPU."""
    return [Event(fields, id_count=THREADS),
            Event(fields, "cpu/mem-stores/P", id=1 + THREADS, config=0x82d0, id_count=THREADS)]


def id_of(cpu, data_src):
    return 1 + cpu + THREADS * (data_src == L1_STORE)


def rounds(made, samples, make_sample):
    """As perf writes them: ring by ring, so that they must be sorted."""
    bits = random.Random(2).getrandbits
    for first in range(0, samples // THREADS, PER_RING):
        for cpu in range(THREADS):
            yield b"".join(make_sample(cpu, START + 10**6 + tick * INTERVAL + bits(17))
                           for tick in range(first, first + PER_RING))
        yield made.frame(FINISHED_ROUND)


class Heat:
    """30% of the accesses are on hot lines. With a tail, the nth is 1/n as hot as the first."""

    def __init__(self, hot_lines, has_tail):
        self.random = random.Random(1)
        self.hot_lines = hot_lines
        self.weights = list(itertools.accumulate(
            1 / rank if has_tail else 1 for rank in range(1, hot_lines + 1)))

    def access(self, cpu, places):
        """Its address, the number of its place in the code, and its data source."""
        bits = self.random.getrandbits
        if bits(20) % 10 < 3:
            (line,) = self.random.choices(range(self.hot_lines), cum_weights=self.weights)
            return HEAP + 64 * line + 4 * cpu, (2 * line + bits(1)) % places, HOT[bits(3)]
        return (HEAP + 64 * (self.hot_lines + bits(30) % COLD_LINES) + 8 * bits(3),
                bits(30) % places, COLD[bits(20) % len(COLD)])


def write_flat(path, samples, heat, places, scatter=0):
    made = Recording(c2c_events(C2C_FIELDS), cpus=THREADS, nodes=NODES)
    made.comm(100, "server", is_exec=True)
    made.mmap(100, CODE, 1 << 24, "/absent/server", code=True, device=(8, 1), inode=100)
    made.mmap(100, HEAP, 1 << 24)
    pack, bits = made.sample_packer(), heat.random.getrandbits
    fresh = itertools.count()

    def make_sample(cpu, when):
        address, place, data_src = heat.access(cpu, places)
        place = next(fresh) % scatter if scatter else place
        return pack(CODE + 8 * place, 100, 100 + cpu, when, address, id_of(cpu, data_src), cpu,
                    1000, 30 + bits(8), data_src, address)
    return made.write(path, rounds(made, samples, make_sample))


def few_lines(path, samples):
    """40 equally hot lines and 144 code addresses"""
    return write_flat(path, samples, Heat(40, False), 144)


def long_tail(path, samples):
    """2,000 lines with a long tail of heat, and 2,000 code addresses"""
    return write_flat(path, samples, Heat(TAIL_LINES, True), CODE_ADDRESSES)


def scattered_code(path, samples):
    """the long tail, with a million code addresses"""
    return write_flat(path, samples, Heat(TAIL_LINES, True), CODE_ADDRESSES, scatter=10**6)


def places_in(binary):
    """Its instructions that access memory other than the stack, and those that calls return to."""
    listing = subprocess.run(["objdump", "-d", "-j", ".text", "--no-show-raw-insn", binary],
                             capture_output=True, text=True, check=True).stdout
    code = [(CODE + int(address, 16), text)
            for address, text in re.findall(r"^ +(\w+):\t(.*)", listing, re.MULTILINE)]
    return ([address for address, text in code
             if re.search(r"\(%r(?!sp)|\[x", text) and not re.search(r"lea|nop", text)],
            [address for (_, before), (address, _) in zip(code, code[1:])
             if re.match(r"call|blr?\s", before)])


def chains(path, samples):
    """the long tail, with call chains, 50 processes and a real binary"""
    heat = Heat(TAIL_LINES, True)
    choose, bits = heat.random, heat.random.getrandbits
    accesses, returns = places_in(support.LINESCOPE)
    made = Recording(c2c_events((*C2C_FIELDS, "chain")), cpus=THREADS, nodes=NODES)
    for pid in range(100, 100 + PROCESSES):
        made.comm(pid, "server", is_exec=True)
        made.mmap(pid, CODE, 1 << 24, support.LINESCOPE, code=True, device=(8, 1), inode=1)
        made.mmap(pid, HEAP, 1 << 24, "/dev/shm/zone", shared=True, device=(0, 25), inode=2)
    # Each place is reached by four ways, of 4 to 15 callers.
    ways = [[made.field("chain", {"chain": [
        USER_CONTEXT, ip, *choose.choices(returns, k=choose.randrange(4, 16))]}) for _ in range(4)]
        for ip in choose.sample(accesses, CODE_ADDRESSES)]
    head, tail = struct.Struct("<IIQQQI4xQ"), struct.Struct("<QQQ")

    def make_sample(cpu, when):
        address, place, data_src = heat.access(cpu, CODE_ADDRESSES)
        chain = ways[place][bits(2)]
        pid = 100 + (cpu + THREADS * (when // (40 * INTERVAL))) % PROCESSES
        start = chain[16:24] + head.pack(pid, pid, when, address, id_of(cpu, data_src), cpu, 1000)
        return made.frame(SAMPLE, start + chain + tail.pack(30 + bits(8), data_src, address), USER)
    return made.write(path, rounds(made, samples, make_sample))


def timer(path, samples):
    """the long tail, as linescope's timer records it"""
    heat = Heat(TAIL_LINES, True)
    fields = tuple("ip tid time addr cpu period raw data_src".split())
    made = Recording([Event(fields, "cpu-clock:u", type=1, config=0, user_only=True,
                            period=INTERVAL)], cpus=THREADS, nodes=NODES).process()
    layout = struct.Struct("<IHHQIIQQI4xQ" "II4HQI2H2I" "Q")
    read, write, stalled = 1, 2, 8

    def make_sample(cpu, when):
        address, place, data_src = heat.access(cpu, CODE_ADDRESSES)
        kind, op = (write, "store") if data_src == L1_STORE else (read, "load")
        return layout.pack(SAMPLE, USER, layout.size, CODE + 8 * place, 100, 100 + cpu, when,
                           address, cpu, INTERVAL, 36, 0x5043534c, 2, 0, 1, 24, address, 0, 4,
                           kind | stalled, 0, 0, ops[op])
    ops = {op: source(op) for op in ("load", "store")}
    return made.write(path, rounds(made, samples, make_sample))


SHAPES = {shape.__name__: shape for shape in (few_lines, long_tail, chains, scattered_code, timer)}
