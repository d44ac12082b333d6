"""`linescope diff` on branch streams: against perf, across edits, and on real recordings."""
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from chains import (ANY_BRANCH, BRANCHES, CLOCK, HW_INDEX, KERNEL_CODE, SECTIONS, STEPS,
                    USER_BRANCHES, USER_MARK, Program, diff, random_streams, significant, sizes,
                    source_text, sources, symbols)
from perfdata import HEAP
from support import ROOT, find_perf, notes, report, run

A, B, C, D = (((1, step), (2, step), 10 + step, False) for step in range(4))
ELSEWHERE = ((4, 1), (5, 1), 7, False)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("program"))


def perf_chains(output):
    """(side, source lines) -> (cycles, hits in percent) for all that perf prints."""
    found = {}
    for title, text in re.findall(r"\[ (.*?) \]\n(.*?)(?=\[ |\Z)", output, re.DOTALL):
        sides = ["old", "new"] if "Matched" in title else ["old" if "old" in title else "new"]
        for block in text.split("hot chain")[1:]:
            figures = re.findall(r"cycles: (\d+), hits: ([\d.]+)%", block)
            lines = re.findall(r"program\.c:\d+", block)
            for index, side in enumerate(sides):
                found[side, tuple(lines[index::len(sides)])] = (int(figures[index][0]),
                                                                figures[index][1])
    return found


def our_chains(result):
    chains = [(side, pair[side]) for pair in result["matched"] for side in ("old", "new")]
    chains += [(side, chain) for side in ("old", "new") for chain in result[f"{side}_only"]]
    return {(side, tuple(sources(chain))): (chain["cycles"], f"{chain['share'] * 100:.2f}")
            for side, chain in chains}


@pytest.mark.parametrize("seed", [1, 2])
def test_hits_and_cycles_agree_with_perf(program, tmp_path, seed):
    if not (perf := find_perf()):
        pytest.skip("perf is not installed")
    chance = random.Random(seed)
    streams = [program.stream(stream) for stream in random_streams(seed, 9, 8, 12)]
    for name, shown in ("old", streams[:8]), ("new", streams[1:]):
        made = program.recording(BRANCHES)
        for stream, count in zip(shown, chance.sample(range(5, 90), 8)):
            for _ in range(count):
                made.sample(ip=stream[0][1], branches=made.branch_stack(
                    [(start, end, cycles + chance.randrange(9)) for start, end, cycles in stream]))
        made.write(tmp_path / name)
    theirs = perf_chains(subprocess.run(
        [perf, "diff", "--stream", "-f", "old", "new"], cwd=tmp_path, capture_output=True,
        text=True, check=True, env={**os.environ, "HOME": str(tmp_path)}).stdout)
    result = diff("old", "new", cwd=tmp_path)
    ours = our_chains(result)
    assert len(theirs) == 10 and theirs == {key: ours.get(key) for key in theirs}
    assert (result["kind"], sizes(result)) == ("branch", [7, 0, 1, 1])


@pytest.mark.parametrize("order, hw_index", [("<", None), (">", None), ("<", 5)])
def test_cycles_and_mispredictions(program, tmp_path, order, hw_index):
    made = program.recording(BRANCHES, order, branch_type=ANY_BRANCH | HW_INDEX * bool(hw_index))
    for cycles, missed in (1, True), (2, False), (2, False), (2, False):
        made.sample(branches=made.branch_stack(
            [*program.stream([(*A[:2], cycles, missed), B]), (0, 0)], hw_index))
    (chain,) = report(made.write(tmp_path / "data"), "--chains")["chains"]
    assert sources(chain) == [program.source(*place) for place in (A[1], A[0], B[1], B[0])]
    assert (chain["cycles"], chain["exact_cycles"], chain["mispredicted"]) == (12, 12.75, 0.125)
    assert [(frame.get("cycles"), frame.get("mispredicted")) for frame in chain["frames"]] == [
        (None, None), (1.75, 0.25), (None, None), (11, 0)]


@pytest.mark.parametrize("strip", [None, "-g", "-s"])
@pytest.mark.parametrize("with_trees", [False, True])
def test_streams_that_differ_in_any_one_line_stay_apart(tmp_path, strip, with_trees):
    places = [(function, step) for function in range(12) for step in range(STEPS)]
    streams = [(A, (start, end)) for start in places for end in places[::7] if start != A[0]]
    path = Program(tmp_path, strip=strip).streams(tmp_path / "data", dict.fromkeys(streams, 1))
    trees = ("--before", tmp_path, "--after", tmp_path) * with_trees
    assert sizes(diff(path, path, *trees)) == [len(streams), 0, 0, 0]


def test_what_the_hardware_did_not_measure_is_null(program, tmp_path):
    (chain,) = report(program.streams(tmp_path / "data", {(A[:2],): 3}), "--chains")["chains"]
    assert (chain["cycles"], chain["mispredicted"]) == (None, None)


def test_loops_count_once(program, tmp_path):
    path = program.streams(tmp_path / "data", {(D, A, B, A, B, C): 1, (D, *[A, B] * 4, C): 1,
                                               (A, B, C, A, B, C, A, B): 1})
    rounds, turns = report(path, "--chains")["chains"]
    assert (rounds["samples"], rounds["cycles"], len(rounds["frames"])) == (2, 46, 8)
    assert [frame.get("repeats") for frame in rounds["frames"][1::2]] == [None, 2, None, None]
    assert [frame.get("repeats") for frame in turns["frames"][1::2]] == [1, None, None]


@pytest.mark.parametrize("options, removes", [
    (dict(user_only=True), True), (dict(branch_type=ANY_BRANCH | USER_BRANCHES), True),
    (dict(), False), (dict(user_only=True, branch_type=ANY_BRANCH | 3), False)])
def test_kernel_branches_of_a_user_event_go_before_merging(program, tmp_path, options, removes):
    made, stream = program.recording(BRANCHES, **options), program.stream([A, B])
    for number in range(6):
        made.sample(branches=made.branch_stack(stream))
        made.sample(branches=made.branch_stack([(KERNEL_CODE + number, program.at(2, number)),
                                                (KERNEL_CODE + 99, KERNEL_CODE), *stream]))
    result = diff(*[made.write(tmp_path / "data")] * 2)
    assert (len(result["matched"]), result["old"]["kernel_addresses"]) == (
        (1, 18) if removes else (7, 0))


def test_a_file_with_both_kinds(program, tmp_path):
    made = program.recording(BRANCHES, fields=(*CLOCK["fields"], "branches"))
    made.sample(chain=program.chain((1, 0)), branches=made.branch_stack(program.stream([A])))
    both, calls = made.write(tmp_path / "both"), program.calls(tmp_path / "calls", {(1, 0): 1})
    for arguments, kind in [((both, both), "branch"), ((both, both, "--kind", "call"), "call"),
                            ((both, calls), "call")]:
        result = diff(*arguments)
        assert (result["kind"], sizes(result)) == (kind, [1, 0, 0, 0])


# These three lie on neighbouring lines, so that a shift by one could pair the wrong ones.
COUNTS = {(A, ELSEWHERE): 40, (B, ELSEWHERE): 30, (C, ELSEWHERE): 20, (ELSEWHERE,): 10}


def compare_builds(tmp_path, edit, *flags, strips=(None, None)):
    old = Program(tmp_path / "before", strip=strips[0])
    new = Program(tmp_path / "after", edit(source_text()), strips[1], base=0x560000000000)
    result = diff(old.streams(tmp_path / "old", COUNTS), new.streams(tmp_path / "new", COUNTS),
                  *flags, cwd=tmp_path)
    assert all(pair["difference"] == 0 for pair in result["matched"] + result["changed"])
    return result


def add_function(text):
    return "long more(long a) { return a * a; }\n" + text


def add_comment_inside(text):
    return add_function(text).replace("    sink += 1006;", "    /* why */\n    sink += 1006;")


def grow_at_the_end(text):
    return add_function(text).replace("1011;", "1011;\n    sink *= 3;")


@pytest.mark.parametrize("edit", [add_function, add_comment_inside, grow_at_the_end])
def test_pairs_survive_shifted_lines(tmp_path, edit):
    assert sizes(compare_builds(tmp_path, edit)) == [4, 0, 0, 0]


@pytest.mark.parametrize("strips", [("-g", None), (None, "-g"), ("-g", "-g")])
def test_without_dwarf_streams_pair_by_symbol(tmp_path, strips):
    assert sizes(compare_builds(tmp_path, add_function, strips=strips)) == [4, 0, 0, 0]


def test_without_dwarf_a_function_that_changed_pairs_as_a_whole(tmp_path):
    def grow(text):
        return text.replace("{\n", "{ sink++;\n")
    result = compare_builds(tmp_path, grow, strips=("-g", "-g"))
    assert sorted(pair["new"]["samples"] for pair in result["matched"]) == [10, 90]


TREES = ("--before", "before", "--after", "after")


def test_source_trees_map_lines_past_new_code(tmp_path):
    def insert(text):
        return text.replace("    sink += 1006;", "    sink *= 3;\n    sink += 1006;")
    result = compare_builds(tmp_path, insert, *TREES)
    assert sizes(result) == [4, 0, 0, 0] and result["notes"] == []


@pytest.mark.parametrize("new_line", ["sink ^= 1007;", "/* why */\n    sink ^= 1007;"])
def test_an_edited_line_goes_to_changed(tmp_path, new_line):
    result = compare_builds(
        tmp_path, lambda text: add_function(text).replace("sink += 1007;", new_line), *TREES)
    assert sizes(result) == [3, 1, 0, 0]
    for side in "old", "new":
        assert [frame.get("edited") for frame in result["changed"][0][side]["frames"]] == [
            None, True, None, None]
    text = run("diff", "old", "new", *TREES, cwd=tmp_path).out
    assert len(re.findall(r"\* f1 .*program\.c:\d+ \| \* f1 .*program\.c:\d+", text)) == 1


def test_an_edit_under_a_call_chain_goes_to_changed(program, tmp_path):
    new = Program(tmp_path / "after", add_function(source_text()).replace("+= 1007", "^= 1007"))
    counts = {((1, 0), 0): 20, ((1, 1), 0): 10, (2, 0): 10}
    result = diff(program.calls(tmp_path / "old", counts), new.calls(tmp_path / "new", counts),
                  "--before", program.folder, "--after", new.folder)
    (pair,) = result["changed"]
    assert sources(pair["new"])[0] == new.source(1, 1) and pair["new"]["frames"][0]["edited"]
    assert [symbols(pair["new"]) for pair in result["matched"]] == [["f2", "f0"]]


def test_the_way_a_file_is_saved_is_no_edit(tmp_path):
    def resave(text):
        return "\ufeff" + text.replace("    ", "\t").replace("\n", " \r\n").rstrip()
    assert sizes(compare_builds(tmp_path, resave, *TREES)) == [4, 0, 0, 0]


def test_trees_that_cannot_be_used_are_named(program, tmp_path):
    path = program.streams(tmp_path / "data", COUNTS)
    flags = path, path, "--before", program.folder, "--after", tmp_path
    os.mkfifo(tmp_path / "program.c")
    assert "No source file of the chains is in both" in notes(diff(*flags))
    (tmp_path / "program.c").unlink()
    (tmp_path / "program.c").write_text("other\n" * 3000)
    result = diff(*flags)
    assert "More than 2000 lines of program.c differ" in notes(result)
    assert sizes(result) == [4, 0, 0, 0]


def assert_all_pairs(path, *flags):
    result = diff(path, path, *flags)
    assert result["matched"] and sizes(result)[1:] == [0, 0, 0] and not significant(result)
    assert all(pair["old"] == pair["new"] for pair in result["matched"])
    assert sum(pair["new"]["share"] for pair in result["matched"]) == pytest.approx(1)
    assert all(line["status"] == "same" and line["old"] == line["new"] for line in result["lines"])
    assert not any(result["omitted"][section] for section in SECTIONS)
    return result


@pytest.mark.parametrize("seed", range(12))
def test_a_diff_with_itself_is_empty(program, tmp_path, seed):
    chance = random.Random(seed)
    made = program.recording(BRANCHES, user_only=seed % 2, fields=(
        *CLOCK["fields"], "branches", "addr", "data_src"))
    made.mmap(100, HEAP, 1 << 20)
    made.mmap(100, 0x7f0000000000, 1 << 16, code=True)
    made.mmap(100, 0x7e0000000000, 1 << 16, "/absent/program", code=True)
    bases = [program.base + 0x1000] * 5 + [0x7f0000000000, 0x7e0000000000, KERNEL_CODE, 0x5000]
    places = [chance.choice(bases) + chance.randrange(2000) for _ in range(chance.randrange(2, 60))]
    places.append(program.at(1))
    for _ in range(150):
        made.fight(HEAP + 64 * chance.randrange(9), rounds=1, ips=chance.sample(places, 2),
                   chain=[USER_MARK, *chance.choices(places, k=chance.randrange(6))],
                   branches=made.branch_stack([(*chance.sample(places, 2), chance.randrange(99))
                                               for _ in range(chance.randrange(7))]))
    path = made.write(tmp_path / "data")
    for kind in "call", "branch":
        trees = ("--before", program.folder, "--after", program.folder) * (seed % 3 == 0)
        assert len(assert_all_pairs(path, "--kind", kind, *trees)["lines"]) == 9


@pytest.mark.parametrize("name, kind", [
    ("perf_data_converter/perf.data.branch-4.14", "branch"),
    ("perf_data_converter/perf.data.branch_stack_hw_index", "branch"),
    ("perf_data_converter/perf.data.branch_stack_spec", "branch"),
    ("perf_data_converter/perf.data.raw_callgraph_branch-3.4", "branch"),
    ("autofdo/hierarchical_discriminator_test.x86_64.perf.data", "branch"),
    ("perf_data_converter/perf.data.callgraph-3.8", "call")])
def test_a_real_recording_pairs_with_itself(name, kind):
    path = Path(os.environ.get("CORPUS", ROOT / "../shared/corpus"), name)
    if not path.exists():
        pytest.skip("CORPUS names no folder of recordings")
    assert assert_all_pairs(path)["kind"] == kind
