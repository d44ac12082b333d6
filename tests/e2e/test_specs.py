"""perf's -e syntax, its errors, `events`, and the user's own tables."""
import json
import os
import shutil

import pytest

from machines import Machine, write_files
from support import ROOT, run


@pytest.fixture
def intel(tmp_path):
    machine = Machine("skylakex", tmp_path)
    write_files(machine.sysfs / "kernel/tracing/events/sched",
                dict(sched_switch=dict(id=316), sched_wakeup=dict(id=318)))
    write_files(machine.devices, {
        f"uncore_imc_{number}": dict(
            type=20 + number, cpumask="0", format=dict(event="config:0-7", rank="config:8-11"),
            events={"reads": "event=0x04", "reads.scale": "6e-5", "ranked": "event=1,rank=?"})
        for number in range(2)})
    return machine


def levels(user, kernel, hypervisor):
    return dict(exclude_user=1 - user, exclude_kernel=1 - kernel, exclude_hv=1 - hypervisor)


@pytest.mark.parametrize("spec, fields", [
    ("cycles", dict(type=0, config="0x0", precise_ip=0, **levels(1, 1, 1))),
    ("Branch-Instructions:u", dict(type=0, config="0x4", **levels(1, 0, 0))),
    ("cs:kh", dict(type=1, config="0x3", **levels(0, 1, 1))),
    ("faults:HIDe", dict(exclude_guest=1, exclude_host=0, exclude_idle=1, pinned=1, exclusive=1)),
    ("cycles:Gpp", dict(exclude_guest=0, exclude_host=1, precise_ip=2)),
    ("cycles:P", dict(precise_ip=3)),
    ("L1-dcache-load-misses", dict(type=3, config="0x10000")),
    ("LLC-stores", dict(type=3, config="0x102")),
    ("dtlb-miss-read", dict(type=3, config="0x10003")),
    ("r1a8:k", dict(type=4, config="0x1a8", exclude_user=1)),
    ("cpu/r0x1a8/", dict(type=4, config="0x1a8")),
    ("cpu/event=0xa8,umask=1,inv,cmask=010/", dict(config="0xa8001a8")),
    (" cpu/ config=0x12 , config1=7 /upp ", dict(config="0x12", config1="0x7", precise_ip=2)),
    ("cpu/mem-loads,ldlat=64/P", dict(config="0x1cd", config1="0x40", precise_ip=3)),
    ("cpu/ldlat=64,umask=4,mem-loads/", dict(config="0x4cd", config1="0x40")),
    ("mem-loads/ldlat=8/:u", dict(config1="0x8", exclude_kernel=1)),
    ("ldlat-loads:u", dict(config="0x1cd", config1="0x1e", precise_ip=3, exclude_kernel=1)),
    ("ldlat-stores/period=9/", dict(config="0x82d0", freq=0, sample_period=9)),
    ("cycles/freq=77,name='a,b'/", dict(freq=1, sample_freq=77, name="a,b")),
    ("cpu/cycles,branch_type=any_ret/", dict(type=0, branch_sample_type=["ANY_RETURN"])),
    ("MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM", dict(type=4, config="0x4d2")),
    ("mem:0x1000", dict(type=5, bp_addr="0x1000", bp_len="0x4", bp_type=3, sample_period=1)),
    ("mem:4096/8:w:u", dict(bp_addr="0x1000", bp_len="0x8", bp_type=2, exclude_kernel=1)),
    ("mem:0x1000:x", dict(bp_len="0x8", bp_type=4)),
    ("sched:sched_switch:k", dict(type=2, config="0x13c", sample_period=1, exclude_user=1)),
    ("uncore_imc_1/ranked,rank=3/", dict(type=21, config="0x301", cpus=[0])),
])
def test_a_spec(intel, spec, fields):
    (event,) = intel.events("-e", spec)
    assert {key: event[key] for key in fields} == fields


def test_lists_groups_and_patterns(intel):
    events = intel.events("-e", "{cycles:k, instructions}:uD,cs", "-e", "pair{faults,r1}")
    assert [event["leader"] for event in events] == [0, 0, 2, 3, 3]
    assert [(event["exclude_user"], event["exclude_kernel"], event["pinned"])
            for event in events[:3]] == [(0, 0, 1), (0, 1, 0), (0, 0, 0)]
    assert [event["name"] for event in intel.events("-e", "sched:*")] == [
        "sched:sched_switch", "sched:sched_wakeup"]
    for spec in "imc/reads/", "uncore_imc*/event=4/", "reads":
        assert [event["type"] for event in intel.events("-e", spec)] == [20, 21]


def test_a_term_that_is_split_over_two_ranges(tmp_path):
    (event,) = Machine("amdzen4", tmp_path).events("-e", "cpu/event=0x28f,umask=3/")
    assert (event["config"], event["terms"]) == ("0x20000038f", "event=0x28f,umask=0x3")


def test_a_late_config_word_makes_a_larger_attr(tmp_path):
    (event,) = Machine("neoverse", tmp_path).events("-e", "arm_spe/inv_event_filter=2/")
    assert (event["size"], event["config3"]) == (136, "0x2")


def test_a_hybrid_gets_each_event_and_group_once_for_each_pmu(tmp_path):
    events = Machine("alderlake", tmp_path).events("-e", "{cycles,instructions}:u,r3c")
    assert [(event["name"], event["type"], event["config"], event["leader"], event["cpus"])
            for event in events] == [
        ("cpu_core/cycles/", 0, "0x400000000", 0, [0]),
        ("cpu_core/instructions/", 0, "0x400000001", 0, [0]),
        ("cpu_atom/cycles/", 0, "0xa00000000", 2, [1]),
        ("cpu_atom/instructions/", 0, "0xa00000001", 2, [1]),
        ("cpu_core/r3c/", 4, "0x3c", 4, [0]), ("cpu_atom/r3c/", 10, "0x3c", 5, [1])]


def test_sysfs_and_table_merge_whatever_the_case(tmp_path):
    machine, name = Machine("cf_z13", tmp_path), "L1I_ONDRAWER_MEM_SOURCED_WRITES"
    for spec in f"cpum_cf/event={name}/u", f"cpum_cf/{name.lower()}/u", f"{name.title()}:u":
        (event,) = machine.events("-e", spec)
        assert (event["type"], event["config"], event["exclude_kernel"]) == (8, "0xb1", 1)
    (entry,) = machine.json("events", name.lower())["events"]
    assert (entry["name"], entry["source"]) == (name, "sysfs") and entry["description"]


def test_aliases_are_read_only_when_used(intel):
    os.mkfifo(intel.devices / "cpu/events/blocks-its-reader")
    assert intel.events("-e", "cpu/mem-stores/")[0]["config"] == "0x82d0"


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="libpfm4 has only the host's tables")
def test_other_names_come_from_libpfm(intel):
    intel.variables["LIBPFM_FORCE_PMU"] = "skx"
    for spec in "UOPS_ISSUED:ANY:c=2:u", "skx::uops_issued.any:c=2:u":
        (event,) = intel.events("-e", spec)
        assert (event["type"], int(event["config"], 16) & 0xff00ffff) == (4, 0x200010e)
        assert event["exclude_kernel"] == 1
    assert "libpfm4 refuses it" in intel.run("attrs", "-e", "UOPS_ISSUED:NONE", status=2).err
    assert intel.json("events", "^uops_issued:any$")["events"][0]["source"] == "libpfm4"


@pytest.mark.parametrize("spec, column, message", [
    ("cs,cycels", 4, "no event 'cycels'; did you mean 'cycles'?"),
    ("mem_loads", 1, "did you mean 'mem-loads'?"),
    ("sched:sched_swich", 1, "did you mean 'sched:sched_switch'?"),
    ("cpu/evnt=1/", 5, "did you mean 'event'?"),
    ("cpu/event=mem-lods/", 11, "did you mean 'mem-loads'?"),
    ("cpux/event=1/", 1, "did you mean 'cpu'?"),
    ("cpu/event=0x100/", 11, "at most 255"),
    ("cpu/umask=1x/", 11, "takes a number"),
    ("cpu/config=99999999999999999999/", 12, "up to 64 bits"),
    ("cpu/event=1", 12, "closing '/'"),
    ("cpu/event=1,/", 13, "missing"),
    ("cpu/mem-loads,mem-stores/", 15, "a second event"),
    ("cycles/period=0/", 15, "at least 1"),
    ("cycles/name='x/", 13, "never closed"),
    ("cycles:uz", 9, "a modifier belongs here"),
    ("cycles:", 8, "a modifier belongs here"),
    ("cycles:pppp", 11, "highest precision"),
    ("cycles,", 8, "an event belongs here"),
    ("cycles cs", 8, "a ',' or the end"),
    ("{cycles,cs", 11, "closing '}'"),
    ("{{cycles}}", 2, "do not nest"),
    ("mem:x", 5, "an address"),
    ("mem:8:ww", 8, "twice"),
    ("ranked", 1, "needs a value for rank"),
    ("ipc", 1, "is a metric"),
    ("x" * 300, 1, "longer than 255"),
    ("cs," * 64 + "cs", 193, "more than 64 events"),
], ids=lambda value: str(value)[:24])
def test_an_error_points_at_its_column(intel, spec, column, message):
    shown, mark, said = intel.run("attrs", "-e", spec, status=2).err.splitlines()
    assert f"column {column}: " in said and message in said
    assert mark.strip() == "^" and shown[len(mark) - 1:][:9] == spec[column - 1:][:9]


def test_a_spec_stays_text_and_has_a_limit():
    assert "\x1b" not in run("attrs", "-e", "\x1b[2Jcycles", status=2).err
    assert "at most 4096 bytes" in run("attrs", "-e", "c" * 5000, status=2).err


def test_the_list_of_events(intel, tmp_path):
    text = intel.run("events", "HITM").out
    assert "cpu:\n  mem_load_l3_hit_retired.xsnp_hitm" in text and "metrics:\n  hitm_pki" in text
    assert "page-faults" not in text and "page-faults" in intel.run("events", "!hitm").out
    assert "reads.scale" not in intel.run("events").out
    assert "no event or metric matches" in intel.run("events", "zzzz").err
    assert "regular expression" in intel.run("events", "(", status=2).err
    assert "hardware (not available" in Machine("no_pmu", tmp_path).run("events", "cycles").out


ENTRIES = [
    dict(EventName="MY.EVENT", EventCode="0xB7, 0xBB", UMask="0x1", CounterMask="10", Invert="1",
         MSRIndex="0x1a6,0x1a7", MSRValue="0x10001", BriefDescription="Mine"),
    dict(EventName="MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM", EventCode="0x11"),
    dict(ArchStdEvent="standard", UMask="2"),
    dict(EventName="UNC_READS", EventCode="3", Unit="iMC"),
]


@pytest.fixture
def tables(tmp_path):
    write_files(tmp_path / "pmu-events/arch/x86", {
        "mapfile.csv": "Family-model,Version,Filename,EventType\nGenuineIntel-6-55-[5-9],v1,no,core"
                       "\nGenuineIntel-6-55-[0-4],v1,mine,core",
        "standard.json": json.dumps([dict(EventName="STANDARD", EventCode="0x22")]),
        "mine": {"cache.json": json.dumps(ENTRIES), "metricgroups.json": "{}"}})
    return tmp_path / "pmu-events"


def from_tables(machine, folder):
    spec = "my.event,mem_load_l3_hit_retired.xsnp_hitm,standard,unc_reads"
    return [(event["type"], event["config"], event["config1"])
            for event in machine.events("--event-tables", folder, "-e", spec)]


FROM_TABLES = [(4, "0xa8001b7", "0x10001"), (4, "0x11", "0x0"), (4, "0x222", "0x0"),
               (20, "0x3", "0x0"), (21, "0x3", "0x0")]


@pytest.mark.parametrize("level", ["", "arch", "arch/x86"])
def test_the_user_s_tables_come_first(intel, tables, level):
    assert from_tables(intel, tables / level) == FROM_TABLES


def test_tables_as_windows_saves_them(intel, tables):
    for path in tables.rglob("*.*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert from_tables(intel, tables) == FROM_TABLES


def test_a_folder_with_one_of_intel_s_own_files(intel, tmp_path):
    entry = dict(EventName="A.B", EventCode="0x12", UMask="0x00", MSRIndex="0x00", MSRValue="null")
    write_files(tmp_path / "one [1]", {"core.json": json.dumps(dict(Header={}, Events=[entry]))})
    assert intel.events("--event-tables", tmp_path / "one [1]", "-e", "a.b")[0]["config"] == "0x12"


@pytest.mark.parametrize("text, message", [
    ("[\n{]", "cache.json:2:"), ('[{"EventName": "A", "UMask": "x"}]', "UMask of A is 'x'"),
    ('[{"ArchStdEvent": "NONE"}]', "refers to NONE"), (None, "no JSON file is there")])
def test_a_bad_table_is_named(intel, tables, text, message):
    shutil.rmtree(tables / "arch/x86/mine")
    write_files(tables / "arch/x86/mine", {"cache.json": text})
    assert message in intel.run("events", "--event-tables", tables, status=2).err


def test_tables_that_are_not_for_this_cpu(tables, tmp_path):
    machine = Machine("amdzen2", tmp_path)
    assert "AuthenticAMD-23-31-0" in machine.run("events", "--event-tables", tables, status=2).err
    assert "No such file" in machine.run("events", "--event-tables", tables / "x", status=2).err


@pytest.mark.parametrize("name", ["skylake", "arrowlake", "amdzen5", "neoverse", "power10",
                                  "cf_z13"])
def test_our_own_tables_load_as_a_folder_too(name, tmp_path):
    machine = Machine(name, tmp_path)
    assert machine.json("events", "--event-tables", ROOT / "pmu-events") == machine.json("events")
