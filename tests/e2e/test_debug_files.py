"""The files that a binary points to for its debug info."""
import os
import shutil
import subprocess

import pytest

from library import Library
from live import NOBODY
from support import report
from test_source import open_library  # noqa: F401

NAMED = "queue .head .tail"


def label(library):
    (line,) = report(library.record(library.path.with_name("perf.data")))["lines"]
    return line["data"]


def move_out_with_dwz(library, *flags):
    if not shutil.which("dwz"):
        pytest.skip("dwz is not installed")
    common = library.path.with_name("common")
    twin = shutil.copy(library.path, library.path.with_name("twin"))
    subprocess.run(["dwz", "-m", common, *flags, library.path, twin], check=True)
    return common


def move_out_with_objcopy(library):
    for flags in (["--only-keep-debug", library.path, "debug"],
                  ["--strip-debug", "--add-gnu-debuglink=debug", library.path]):
        subprocess.run(["objcopy", *flags], cwd=library.path.parent, check=True)
    return library.path.with_name("debug")


@pytest.mark.parametrize("flags", [[], ["--relative"]])
def test_a_fifo_for_what_dwz_moved_out_costs_only_names(tmp_path, flags):
    library = Library(tmp_path)
    common = move_out_with_dwz(library, *flags)
    assert label(library) == NAMED
    common.unlink()
    os.mkfifo(common)
    assert label(library) == "queue"


def test_nor_is_it_opened_under_another_name_that_libdw_knows(tmp_path):
    library = Library(tmp_path)
    common = move_out_with_dwz(library)
    subprocess.run(["objcopy", "--rename-section", ".gnu_debugaltlink=.zgnu_debugaltlink",
                    library.path], check=True)
    common.unlink()
    os.mkfifo(common)
    assert label(library) == "queue"


@pytest.mark.parametrize("spoil", [lambda path: (path.unlink(), os.mkfifo(path)),
                                   lambda path: (path.unlink(), path.symlink_to("/dev/zero")),
                                   lambda path: os.truncate(path, 1 << 40)],
                         ids=["fifo", "device", "terabyte of holes"])
def test_an_endless_debug_file_costs_only_names(tmp_path, spoil):
    """Without a build id, the whole file has to be summed."""
    library = Library(tmp_path)
    library.build_id = ""
    subprocess.run(["objcopy", "--remove-section=.note.gnu.build-id", library.path], check=True)
    debug = move_out_with_objcopy(library)
    assert label(library) == NAMED
    spoil(debug)
    assert label(library) == "queue"


def test_a_fifo_for_split_debug_info_is_not_opened(tmp_path):
    library = Library(tmp_path, "-gsplit-dwarf")
    (split,) = tmp_path.glob("*.dwo")
    split.unlink()
    os.mkfifo(split)
    assert label(library) == "queue"


@pytest.mark.parametrize("move_out", [move_out_with_objcopy, move_out_with_dwz])
def test_root_reads_none_that_the_owner_could_not(open_library, move_out):  # noqa: F811
    moved = move_out(open_library)
    os.chown(open_library.path, NOBODY, -1)
    for mode, expected in (0o600, "queue"), (0o644, NAMED):
        moved.chmod(mode)
        assert label(open_library) == expected
