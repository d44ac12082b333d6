"""`linescope diff` on generated call chains: pairing, cutting, noise, and what it prints."""
import random

import pytest

from chains import (BRANCHES, CALL_STACK, CLOCK, CYCLES, HW_INDEX, KERNEL_CODE, KERNEL_MARK,
                    MILLISECOND, USER_BRANCHES, USER_MARK, Program, diff, significant, sizes,
                    source_text, sources, symbols)
from perfdata import KERNEL, Event, Recording
from support import notes, report, run


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("program"))


@pytest.fixture
def compare(program, tmp_path):
    def compare(old, new, *flags):
        return diff(program.calls(tmp_path / "old", old), program.calls(tmp_path / "new", new),
                    *flags)
    return compare


def test_sections_shares_and_order(program, compare):
    result = compare({(1, 0): 600, (2, 0): 300, (3, 0): 100},
                     {(1, 0): 550, (2, 0): 50, (4, 0): 400})
    assert (result["schema"], result["kind"], sizes(result)) == (1, "call", [2, 0, 1, 1])
    assert [(symbols(pair["old"]), pair["old"]["share"], pair["new"]["share"], pair["significant"])
            for pair in result["matched"]] == [(["f2", "f0"], 0.3, 0.05, True),
                                               (["f1", "f0"], 0.6, 0.55, False)]
    assert result["matched"][0]["difference"] == pytest.approx(-0.25)
    (gone,), (come,) = result["old_only"], result["new_only"]
    assert (sources(gone), gone["share"]) == ([program.source(3), program.source(0)], 0.1)
    assert (symbols(come), come["cycles"], come["significant"]) == (["f4", "f0"], None, True)
    assert result["notes"] == []


def test_calls_merge_by_function(program, compare):
    result = compare({((1, 0), (0, 1)): 10, ((1, 2), (0, 3)): 30}, {((1, 5), (0, 5)): 40})
    (pair,) = result["matched"]
    assert (pair["old"]["samples"], pair["new"]["samples"]) == (40, 40)
    assert sources(pair["old"]) == [program.source(1, 2), program.source(0, 3)]


def test_chains_pair_before_they_are_cut(compare):
    old = {(number, 0): count for number, count in enumerate([90, 80, 70, 60, 50, 40, 10], 1)}
    new = {**old, (5, 0): 40, (6, 0): 49, (7, 0): 11}
    result = compare(old, new, "--top", 5, "--stream")
    assert sizes(result) == [5, 0, 0, 0] and result["omitted"]["matched"] == 2
    assert (symbols(result["matched"][0]["new"]), result["matched"][0]["new"]["share"]) == (
        ["f5", "f0"], 0.1)
    assert sizes(compare(old, new, "--percent-limit", "12")) == [6, 0, 0, 0]
    assert sizes(compare(old, {**old, (8, 0): 90}, "--baseline-only")) == [7, 0, 0, 0]


def test_strays_are_counted_and_listed_on_demand(compare):
    runs = {(1, 0): 999, (2, 0): 1}, {(1, 0): 999, (3, 0): 1}
    result = compare(*runs)
    assert sizes(result) == [1, 0, 0, 0] and result["omitted"]["old_only"] == 1
    for flags in ["--show-all"], ["--percent-limit", 0], ["--top", 9]:
        assert sizes(compare(*runs, *flags)) == [1, 0, 1, 1]


def test_time_per_second_shows_what_shares_hide(program, tmp_path):
    old = program.calls(tmp_path / "old", {(1, 0): 300, (2, 0): 100})
    new = program.calls(tmp_path / "new", {(1, 0): 30, (2, 0): 10, (): 360}, gap=2 * MILLISECOND)
    result = diff(old, new)
    pair = result["matched"][0]
    assert (pair["old"]["share"], pair["new"]["share"]) == (0.75, 0.75)
    assert pair["old"]["time_per_second"] == pytest.approx(0.75)
    assert pair["new"]["time_per_second"] == pytest.approx(0.375, rel=0.01)
    assert (result["new"]["samples"], result["new"]["chained_samples"]) == (400, 40)
    assert "With only 40 chained samples in the new run" in notes(result)


def test_noise_is_that_of_the_samples_with_chains(compare):
    assert significant(compare({(1, 0): 600, (2, 0): 400}, {(1, 0): 400, (2, 0): 600}))
    assert not significant(compare({(1, 0): 30, (2, 0): 20, (): 950},
                                   {(1, 0): 20, (2, 0): 30, (): 950}))


def test_a_share_that_wavers_within_a_run_needs_a_larger_change(program, tmp_path):
    def record(name, counts):
        made = program.recording()
        for count in counts:
            for number in range(256):
                made.sample(chain=program.chain((number < count,)))
        return made.write(tmp_path / name)
    new = record("new", [160] * 12)
    assert significant(diff(record("steady", [120] * 12), new))
    assert not significant(diff(record("wavering", [60, 180] * 6), new))


def test_many_chains_raise_no_false_alarm(compare):
    chance = random.Random(5)
    chains = [(a, b, c) for a in range(12) for b in range(12) for c in range(4)]

    def draw():
        drawn = chance.choices(chains, [1 / rank for rank in range(1, len(chains) + 1)], k=5000)
        return {chain: drawn.count(chain) for chain in set(drawn)}
    old, new = draw(), draw()
    result = compare(old, new)
    assert len(result["matched"]) == len(old.keys() & new.keys()) > 300
    assert not significant(result)
    assert "No significant change" in result["summary"]


def test_other_events_have_a_rate_but_no_time(program, tmp_path):
    path = program.calls(tmp_path / "data", {(1, 0): 1001}, CYCLES)
    chain = diff(path, path)["matched"][0]["new"]
    assert chain["time_per_second"] is None
    assert chain["events_per_second"] == pytest.approx(1.001e9)


@pytest.mark.parametrize("strips", [(None, None), ("-g", None), (None, "-g"), ("-g", "-g")])
def test_pairs_survive_a_rebuild_and_missing_dwarf(tmp_path, strips):
    counts = {(1, 0): 30, ((2, 3), 1, 0): 20}
    moved = "\nlong more(long a) { return a * a; }\n" + source_text().replace("{\n", "{ sink++;\n")
    old = Program(tmp_path / "a", strip=strips[0])
    new = Program(tmp_path / "b", moved, strips[1], base=0x560000000000)
    result = diff(old.calls(tmp_path / "old", counts), new.calls(tmp_path / "new", counts))
    assert sizes(result) == [2, 0, 0, 0]


@pytest.mark.parametrize("new_strip", [None, "-s"])
def test_without_symbols_chains_pair_by_offset(tmp_path, new_strip):
    counts = {(1, 0): 30, (2, 0): 20}
    old = Program(tmp_path / "a", strip="-s")
    new = Program(tmp_path / "b", strip=new_strip, base=0x560000000000)
    result = diff(old.calls(tmp_path / "old", counts), new.calls(tmp_path / "new", counts))
    assert sizes(result) == [2, 0, 0, 0]
    frame = result["matched"][0]["old"]["frames"][0]
    assert (frame["symbol"], frame["object"]) == (None, "program")
    assert int(frame["offset"], 16) == old.at(1) - old.base


def test_a_clone_pairs_with_its_function(program, tmp_path):
    text = source_text().replace("void f1(void)", 'void f1(void) asm("f1.isra.0"); void f1(void)')
    new = Program(tmp_path / "b", text).calls(tmp_path / "new", {(1, 0): 9})
    (pair,) = diff(program.calls(tmp_path / "old", {(1, 0): 9}), new)["matched"]
    assert symbols(pair["new"]) == ["f1.isra.0", "f0"]


def test_inlined_frames_are_expanded_and_pair_with_calls(tmp_path):
    text = ("volatile long sink;\nstatic inline HOW void f1(void)\n{\n    sink += 1006;\n}\n"
            "void f0(void)\n{\n    sink += 1000; f1();\n}\nint main(void) { return 0; }\n")
    inlining = text.replace("HOW", "__attribute__((always_inline))")
    inlined = Program(tmp_path / "a", inlining).calls(tmp_path / "inlined", {(1,): 9})
    calling = text.replace("HOW", "")
    called = Program(tmp_path / "b", calling).calls(tmp_path / "called", {(1, 0): 9})
    bare = Program(tmp_path / "c", inlining, "-g").calls(tmp_path / "bare", {(1,): 9})
    (pair,) = diff(inlined, called)["matched"]
    assert [(frame["symbol"], frame.get("inlined")) for frame in pair["old"]["frames"]] == [
        ("f1", True), ("f0", None)]
    (pair,) = diff(inlined, bare)["matched"]
    assert symbols(pair["old"]) == symbols(pair["new"]) == ["f0"]


@pytest.mark.parametrize("user_only", [True, False])
def test_kernel_frames_of_a_user_event_go_before_merging(program, tmp_path, user_only):
    made = program.recording(user_only=user_only)
    for number in range(10):
        made.sample(chain=program.chain((1, 0)))
        made.sample(mode=KERNEL, ip=KERNEL_CODE, chain=[
            KERNEL_MARK, KERNEL_CODE + number, KERNEL_CODE + 64, *program.chain((1, 0))])
    result = diff(*[made.write(tmp_path / "data")] * 2)
    assert [(len(pair["new"]["frames"]), pair["new"]["samples"]) for pair in sorted(
        result["matched"], key=lambda pair: len(pair["new"]["frames"]))] == (
            [(2, 20)] if user_only else [(2, 10), (4, 10)])
    assert result["new"]["kernel_addresses"] == 20 * user_only
    assert ("Removed 20 kernel addresses" in notes(result)) == user_only


def test_cut_chains_are_marked(program, tmp_path):
    made = program.recording()
    whole = program.chain((1, 0))
    for chain in whole, [*whole, USER_MARK], program.chain([2] * 200):
        made.sample(chain=chain)
    path = made.write(tmp_path / "data")
    assert sorted((len(chain["frames"]), chain["cut"]) for chain in report(path, "--chains")[
        "chains"]) == [(2, False), (2, True), (127, True)]
    assert "(cut" in run("diff", path, path).out


@pytest.mark.parametrize("hw_index", [None, 3])
def test_lbr_call_stacks(program, tmp_path, hw_index):
    made = program.recording(BRANCHES, fields=(*CLOCK["fields"], "branches"), branch_type=(
        USER_BRANCHES | CALL_STACK | (HW_INDEX if hw_index else 0)))
    calls = [(program.at(1, 2) - 1, program.at(2)), (program.at(0, 4) - 1, program.at(1))]
    made.sample(ip=program.at(2, 1), chain=[], branches=made.branch_stack(calls, hw_index))
    made.sample(mode=KERNEL, ip=KERNEL_CODE, chain=[KERNEL_MARK, KERNEL_CODE, USER_MARK],
                branches=made.branch_stack(calls, hw_index))
    result = report(made.write(tmp_path / "data"), "--chains")
    callers = [program.source(1, 2), program.source(0, 4)]
    assert result["kind"] == "call" and not any(chain["cut"] for chain in result["chains"])
    assert sorted(map(sources, result["chains"]), key=len) == [
        [program.source(2, 1), *callers], [None, program.source(2), *callers]]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_events_that_count_differently_are_not_added_up(program, tmp_path, order):
    made = Recording([Event(**CYCLES), Event(**dict(CYCLES, name="instructions", config=1, id=2))])
    made.mmap(100, program.base, 1 << 16, program.path, code=True)
    for event in order * 3:
        made.sample(event=event, chain=program.chain((event,)))
    result = report(made.write(tmp_path / "data"), "--chains")
    assert [(symbols(chain), chain["samples"]) for chain in result["chains"]] == [(["f0"], 3)]
    assert "such as instructions, are left out" in notes(result)


def test_obstacles_are_explained(program, tmp_path):
    files = dict(calls=program.calls(tmp_path / "calls", {(1, 0): 200}),
                 others=program.calls(tmp_path / "others", {(2, 3): 200}),
                 cycles=program.calls(tmp_path / "cycles", {(1, 0): 200, (2, 0): 200}, CYCLES),
                 empty=program.calls(tmp_path / "empty", {}),
                 bare=program.calls(tmp_path / "bare", {(): 5}),
                 streams=program.streams(tmp_path / "streams", {(((1, 0), (2, 0)),): 200}))
    for old, new, reason in [
            ("calls", "others", "no call chain in common. They may be of different programs"),
            ("calls", "cycles", "different events, cpu-clock and cycles"),
            ("empty", "calls", "no samples in the old run"),
            ("calls", "empty", "no samples in the new run"),
            ("empty", "empty", "no samples in either run"),
            ("calls", "bare", "The samples in the new run have no call chains. Record with"),
            ("calls", "streams", "call chains in the old run, but no branch streams")]:
        result = diff(files[old], files[new])
        assert reason in notes(result)
        text = run("diff", files[old], files[new]).out
        assert reason in " ".join(text.split())
        assert ("Change" in text.split()) == (new in ("others", "cycles"))
        assert bool(significant(result)) == (new == "others")


def test_file_names_are_perfs(program, tmp_path):
    program.calls(tmp_path / "perf.data.old", {(1, 0): 5})
    program.calls(tmp_path / "perf.data", {(2, 0): 5})
    other = program.calls(tmp_path / "other", {(3, 0): 5})

    def ends(*words, **options):
        result = diff(*words, cwd=tmp_path, **options)
        return symbols(result["old_only"][0])[0], symbols(result["new_only"][0])[0]
    assert ends() == ("f1", "f2")
    assert ends("other") == ("f1", "f3")
    assert ends("-", "perf.data", input=other.read_bytes()) == ("f3", "f2")
    expected = run("diff", "other", "perf.data", cwd=tmp_path).out
    assert run("other", "perf.data", cwd=tmp_path).out == expected
    assert run("report", "--baseline", "other", cwd=tmp_path).out == expected


def test_narrowing_applies_to_both(program, tmp_path):
    path = program.calls(tmp_path / "data", {(1, 0): 50, (2, 0): 50})
    (pair,) = diff(path, path, "--time", "0%-40%")["matched"]
    assert pair["old"]["samples"] == pair["new"]["samples"] == 40
    assert "Narrowing may have left them out" in notes(diff(path, path, "--pid", 7))


@pytest.mark.parametrize("words, status, reason", [
    (["diff", "absent", "data"], 1, "absent"),
    (["diff", "data", "absent"], 1, "absent"),
    (["diff", "program.c", "data"], 1, "program.c"),
    (["report", "--baseline", "absent", "--", "touch", "launched"], 1, "absent"),
    (["diff", "-", "-"], 2, "only one"),
    (["diff", "a", "b", "c"], 2, "too many"),
    (["diff", "--top", "0"], 2, "whole number from 1"),
    (["diff", "--top", "5x"], 2, "whole number from 1"),
    (["diff", "--percent-limit", "101"], 2, "percentage"),
    (["diff", "--kind", "both"], 2, "neither call nor branch"),
    (["diff", "--before", "."], 2, "both --before and --after"),
    (["diff", "--before", "data", "--after", "."], 2, "not a folder"),
    (["diff", "--json", "--folded"], 2, "either"),
    (["data", "--before", ".", "--after", "."], 2, "need two recordings"),
    (["--baseline", "data", "data", "data"], 2, "either"),
])
def test_refusals(program, tmp_path, words, status, reason):
    program.calls(tmp_path / "data", {(1, 0): 5})
    (tmp_path / "program.c").write_text(source_text())
    done = run(*words, status=status, cwd=tmp_path)
    assert reason in done.err and not done.out and not (tmp_path / "launched").exists()


def test_a_baseline_that_fails_in_a_pipe_fails_the_diff(program, tmp_path):
    new = program.calls(tmp_path / "data", {(1, 0): 5})
    assert "it is text" in run("diff", "-", new, input=b"not a recording" * 20, status=1).err


def test_text_puts_old_beside_new(program, tmp_path):
    old = program.calls(tmp_path / "old", {(1, 0): 600, (2, 0): 400})
    new = program.calls(tmp_path / "new", {(1, 0): 300, (3, 0): 700})
    lines = [" ".join(line.split()) for line in run("diff", old, new).out.splitlines()]
    assert "-30.0% beyond 60.0% 30.0% 600 300 matched f1 < f0" in lines
    assert f"f1 {program.source(1)} | f1 {program.source(1)}" in lines
    assert f"- f2 {program.source(2)} |" in lines and f"| + f3 {program.source(3)}" in lines
    assert [line.strip("─- ") for line in lines if "ot chains" in line] == [
        "Matched hot chains", "Hot chains in the old run only", "Hot chains in the new run only"]


def test_folded_stacks(program, tmp_path):
    old = program.calls(tmp_path / "old", {(1, 0): 6, (2, 1, 0): 4})
    new = program.calls(tmp_path / "new", {(1, 0): 3, (3,): 1})
    assert run("report", "--folded", old).out == "f0;f1 6\nf0;f1;f2 4\n"
    assert run("report", "--folded", "--top", 1, old).out == "f0;f1 6\n[other chains] 4\n"
    assert sorted(run("diff", "--folded", old, new).out.splitlines()) == [
        "f0;f1 6 3", "f0;f1;f2 4 0", "f3 0 1"]


def test_odd_names_stay_text(tmp_path):
    made = Recording([Event(**CLOCK)])
    made.mmap(100, 0x1000, 0x1000, '/absent/a;b\x1b[2J\n"c', code=True)
    made.sample(chain=[0x1010])
    path = made.write(tmp_path / "data")
    assert run("report", "--folded", path).out == 'a:b?[2J?"c+0x10 1\n'
    assert "\x1b" not in run("diff", path, path).out
    assert diff(path, path)["matched"][0]["new"]["frames"][0]["object"] == 'a;b\x1b[2J\n"c'


def test_a_run_with_the_kernel_beside_one_without_is_noted(program, tmp_path):
    old = program.calls(tmp_path / "old", {(1, 0): 200})
    new = program.calls(tmp_path / "new", {(1, 0): 200}, dict(CLOCK, user_only=True))
    assert "Only the old run sampled the kernel too" in notes(diff(old, new))
    assert "Only the new run sampled the kernel too" in notes(diff(new, old))
