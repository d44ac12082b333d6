"""The files in pmu-events/: their schema, the CPUs that they serve, and their codes."""
import ast
import csv
import ctypes
import json
import platform
import re

import pytest

from support import ROOT

TABLES = ROOT / "pmu-events" / "arch"
ARCHES = ["arm64", "powerpc", "s390", "x86"]
MODELS = sorted(f"{path.parent.name}/{path.name}" for path in TABLES.glob("*/*") if path.is_dir())
HYBRIDS = {"x86/alderlake", "x86/meteorlake", "x86/lunarlake", "x86/arrowlake"}

NUMBER = r"0x[0-9a-f]+|0|[1-9][0-9]*"
SHARED_KEYS = {"BriefDescription": r"[A-Z][ -~]+", "Unit": r"cpu_(core|atom|lowpower)"}
EVENT_KEYS = {"EventName": r"[A-Za-z][\w.]+", "EventCode": NUMBER, "UMask": NUMBER,
              "MSRIndex": r"0x1a6|0x3f6", "MSRValue": NUMBER, "PEBS": r"[12]", "Data_LA": r"1",
              **SHARED_KEYS}
METRIC_KEYS = {"MetricName": r"[a-z]\w+", "MetricExpr": r".+", "MetricGroup": r"\w+(;\w+)*",
               "MetricThreshold": r".+", "ScaleUnit": r"100%|1[A-Za-z/]+", **SHARED_KEYS}
KERNEL_EVENTS = {"task-clock", "context-switches", "cpu-migrations", "page-faults", "major-faults",
                 "instructions", "cycles", "branches", "branch-misses"}
GRAMMAR = (ast.Expression, ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Compare, ast.Lt,
           ast.Gt, ast.Constant, ast.Name, ast.Attribute, ast.Load)


def entries(folder):
    return [entry for path in sorted((TABLES / folder).glob("*.json"))
            for entry in json.loads(path.read_text())]


def by_unit(folder, key):
    """The events or the metrics of a folder, as {unit: {name: entry}}."""
    units = {}
    for entry in entries(folder):
        if key in entry:
            named = units.setdefault(entry.get("Unit"), {})
            assert entry[key].lower() not in named, f"{entry[key]} comes twice"
            named[entry[key].lower()] = entry
    return units


def mapfile(arch):
    header, *rows = csv.reader((TABLES / arch / "mapfile.csv").read_text().splitlines())
    assert header == ["Family-model", "Version", "Filename", "EventType"]
    return rows


def matches(arch, pattern, cpu):
    if arch == "arm64":
        variant_and_revision = 0xf0000f
        return int(cpu, 16) & ~variant_and_revision == int(pattern, 16)
    # perf tells from the number of dashes whether a pattern names steppings.
    if arch == "x86" and pattern.count("-") != 3:
        cpu = cpu.rpartition("-")[0]
    return re.fullmatch(pattern.replace("[[:xdigit:]]", "[0-9A-Fa-f]"), cpu)


def names_in(expression):
    """The names that an expression reads. It must keep to plain arithmetic."""
    tree = ast.parse(expression.replace("\\-", "__"), mode="eval")
    assert all(isinstance(node, GRAMMAR) for node in ast.walk(tree)), expression
    words = re.findall(r"(?<![\w.])[A-Za-z](?:[\w.]|\\-)*", expression)
    return {word.replace("\\", "").lower() for word in words}


@pytest.mark.parametrize("folder", MODELS + ["common"])
def test_entries_keep_to_the_schema(folder):
    assert entries(folder)
    for entry in entries(folder):
        if "EventName" in entry:
            forms, needed = EVENT_KEYS, {"EventCode"}
        else:
            forms, needed = METRIC_KEYS, {"MetricName", "MetricExpr", "MetricGroup", "ScaleUnit"}
        assert needed | {"BriefDescription"} <= set(entry) <= set(forms), entry
        assert all(re.fullmatch(forms[key], value) for key, value in entry.items()), entry
        assert ("MSRIndex" in entry) == ("MSRValue" in entry), entry
        assert ("Unit" in entry) == (folder in HYBRIDS), entry


def test_every_row_names_a_folder_and_every_folder_has_a_row():
    rows = [(f"{arch}/{folder}", kind) for arch in ARCHES for _, _, folder, kind in mapfile(arch)]
    assert set(rows) == {(folder, "core") for folder in MODELS}


def intel(models):
    return [f"GenuineIntel-6-{model}-4" for model in models.split()]


def amd(family, models):
    return [f"AuthenticAMD-{family}-{model}-1" for model in models.split()]


CPUS = {
    "x86/skylake": intel("4E 5E 8E 9E A5 A6"),
    "x86/skylakex": ["GenuineIntel-6-55-4", "GenuineIntel-6-55-7", "GenuineIntel-6-55-B"],
    "x86/icelake": intel("7D 7E A7"),
    "x86/tigerlake": intel("8C 8D"),
    "x86/icelakex": intel("6A 6C"),
    "x86/sapphirerapids": intel("8F CF AD AE"),
    "x86/alderlake": intel("97 9A B7 BA BF"),
    "x86/meteorlake": intel("AA AC B5"),
    "x86/lunarlake": intel("BD"),
    "x86/arrowlake": intel("C5 C6"),
    "x86/amdzen2": amd(23, "31 47 60 71 90 A0"),
    "x86/amdzen3": amd(25, "1 8 21 44 50"),
    "x86/amdzen4": amd(25, "11 18 61 74 A0"),
    "x86/amdzen5": amd(26, "2 11 24 44 70 D0"),
    "x86/": intel("5 3F 4F AF BE") + amd(23, "1 8 18 20") + amd(26, "50 80 D8"),
    "arm64/neoverse": ["0x00000000413fd0c1", "0x00000000411fd401", "0x00000000410fd490",
                       "0x00000000410fd4f1", "0x00000000410fd8e0", "0x00000000410fd841"],
    "arm64/": ["0x00000000410fd083", "0x00000000c00fac30"],
    "powerpc/power9": ["0x004e1202"],
    "powerpc/power10": ["0x00800200", "0x00820200"],
    "powerpc/": ["0x004d0200", "0x00ffffff"],
    "s390/cf_z13": ["IBM,2964,701,N96,3.4,002f", "IBM,2965,Z06,N20"],
    "s390/cf_z14": ["IBM,3906,704,M03,3.5,002f", "IBM,8561,703,T01,3.6,002f"],
    "s390/cf_z16": ["IBM,3931,704,A01,3.7,002f", "IBM,9175,705,ME1"],
    "s390/": ["IBM,2827,743,H43,1.3,002f"],
}


@pytest.mark.parametrize("folder", MODELS + [f"{arch}/" for arch in ARCHES])
def test_a_cpu_gets_its_own_table_or_none(folder):
    arch, _, model = folder.partition("/")
    for cpu in CPUS[folder]:
        found = [row[2] for row in mapfile(arch) if matches(arch, row[0], cpu)]
        assert found == ([model] if model else []), cpu


@pytest.mark.parametrize("folder", MODELS + ["common"])
def test_metrics_read_only_what_exists(folder):
    events = {None: KERNEL_EVENTS} if folder == "common" else by_unit(folder, "EventName")
    for unit, metrics in by_unit(folder, "MetricName").items():
        known = {"duration_time", *metrics, *events[unit]}
        for name, metric in metrics.items():
            assert names_in(metric["MetricExpr"]) <= known - {name}, metric
            if "MetricThreshold" in metric:
                assert name in names_in(metric["MetricThreshold"]) <= known, metric


@pytest.mark.parametrize("folder", MODELS)
def test_each_kind_of_core_has_the_basic_metrics(folder):
    metrics = by_unit(folder, "MetricName")
    for unit in by_unit(folder, "EventName"):
        groups = {group for metric in metrics[unit].values()
                  for group in metric["MetricGroup"].split(";")}
        assert "ipc" in metrics[unit]
        assert {"Sharing", "Cache"} <= groups
        assert "Branches" in groups or folder.startswith("s390/")


def encoding(event):
    """The event select with its mask, and the value of the extra register."""
    code, mask, extra = (int(event.get(key, "0"), 0) for key in ("EventCode", "UMask", "MSRValue"))
    return code | mask << 8, extra


@pytest.mark.parametrize("folder, name, config", [
    ("s390/cf_z13", "l1i_ondrawer_mem_sourced_writes", 0xb1),
    ("x86/sapphirerapids", "mem_trans_retired.store_sample", 0x2cd),
])
def test_codes_agree_with_the_kernels_aliases(folder, name, config):
    assert encoding(by_unit(folder, "EventName")[None][name]) == (config, 0)


class Encoding(ctypes.Structure):
    """libpfm4's pfm_pmu_encode_arg_t."""
    _fields_ = [("codes", ctypes.POINTER(ctypes.c_uint64)), ("fstr", ctypes.c_void_p),
                ("size", ctypes.c_size_t), ("count", ctypes.c_int), ("idx", ctypes.c_int)]


@pytest.fixture
def libpfm(pmu, monkeypatch):
    """Encodes a name as libpfm4 does on the given PMU; None if it lacks the name."""
    if platform.machine() != "x86_64":
        pytest.skip("libpfm4 holds the tables of its own architecture only")
    monkeypatch.setenv("LIBPFM_FORCE_PMU", pmu)
    library = ctypes.CDLL("libpfm.so.4")
    assert library.pfm_initialize() == 0

    def encode(name):
        user_level, raw_pmu, control_bits = 8, 0, 0x730000
        codes = (ctypes.c_uint64 * 2)()
        result = Encoding(codes=codes, count=len(codes))
        if library.pfm_get_os_event_encoding(f"{pmu}::{name}".encode(), user_level, raw_pmu,
                                             ctypes.byref(result)):
            return None
        return codes[0] & ~control_bits, codes[1]

    yield encode
    library.pfm_terminate()


# Where libpfm4 has another name for an event: patterns, and what to put for them.
SPELLINGS = [
    (r"load_latency_gt_(\d+)", r"load_latency:ldlat=\1"),
    (r"^ocr\.demand_rfo\.l3_hit\.", "ocr.demand_rfo_l3_hit_"),
    (r"^offcore_response\.demand_rfo\.l3_hit\..*", "offcore_response_0:dmnd_rfo:l3_hit:snp_hitm"),
    (r"^ex_ret_instr", "retired_instructions"),
    (r"^ex_ret_brn_misp", "retired_branch_instructions_mispredicted"),
    (r"^ex_ret_brn", "retired_branch_instructions"),
    (r"^ls_not_halted_cyc", "cycles_not_in_halt"),
    (r"^ls_locks", "retired_lock_instructions"),
    (r"^ls_misal_(loads|accesses)", "misaligned_loads"),
    (r"^l2_request_g1", "requests_to_l2_group1"),
    (r"^ls_refills_from_sys", "data_cache_refills_from_system"),
    (r"^ls_dmnd_fills_from_sys", "demand_data_cache_fills_from_system"),
    (r"\.ls_mabresp_lcl_l2", ".mabresp_lcl_l2"),
    (r"\.local_l2", ".lcl_l2"),
    (r"_local$", "_lcl"),
    (r"_remote$", "_rmt"),
    (r"\.(near|far)_cache", r".\1_cache_near_far"),
]
OLD_SNOOP_NAMES = [("xsnp_fwd", "xsnp_hitm"), ("xsnp_no_fwd", "xsnp_hit")]
# libpfm4 4.13 lacks these, but for store_sample, into which it mixes the mask of the load event.
UNCHECKED = {"ls_dc_accesses", "ls_locks.non_spec_lock", "ls_l1_d_tlb_miss.all",
             "ls_dmnd_fills_from_sys.all", "mem_trans_retired.store_sample"}


@pytest.mark.parametrize("model, pmu", [
    ("skylake", "skl"), ("skylakex", "skx"), ("skylakex", "clx"), ("icelake", "icl"),
    ("tigerlake", "icl"), ("icelakex", "icx"), ("sapphirerapids", "spr"),
    ("amdzen2", "amd64_fam17h_zen2"), ("amdzen3", "amd64_fam19h_zen3"),
    ("amdzen4", "amd64_fam19h_zen4"),
])
def test_codes_agree_with_libpfm4(model, pmu, libpfm):
    ours, theirs = {}, {}
    for name, event in by_unit(f"x86/{model}", "EventName")[None].items():
        if name in UNCHECKED:
            continue
        spelling = name
        for pattern, replacement in SPELLINGS + (OLD_SNOOP_NAMES if pmu in ("icl", "icx") else []):
            spelling = re.sub(pattern, replacement, spelling)
        ours[name], theirs[name] = encoding(event), libpfm(spelling)
    assert ours == theirs
