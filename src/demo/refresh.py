"""Records the demo's workload, and lists its names, for the replay that the binary carries."""
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterator

HERE = Path(__file__).parent
SOURCE = "src/demo/workload.c"
# In namespaces of its own, the recording says nothing about the machine's name or folders.
RECORD = ("hostname demo && mount --bind {folder} /opt && cd /opt && "
          "./linescope record --duration 0.6 -- ./linescope demo --workload")


def declaration_of(field: str) -> list[str]:
    lines = (HERE / "workload.c").read_text().splitlines()
    ending = f" {field.rpartition('.')[2]};"
    return [SOURCE, str(next(n for n, line in enumerate(lines, 1) if line.endswith(ending)))]


def name_rows(access: dict[str, Any]) -> Iterator[list[str]]:
    line = access["source"].rpartition(":")[2]
    yield [access["object"], access["object_offset"][2:], access["symbol"], "0",
           access["function"], SOURCE, line]
    yield [access["region"], access["region_offset"][2:], access["variable"],
           str(access["offset"]), access["field"], *declaration_of(access["field"])]


def main(linescope: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(linescope, folder)
        subprocess.run(["unshare", "--uts", "--mount", "sh", "-c", RECORD.format(folder=folder)],
                       check=True)
        shutil.copyfile(f"{folder}/perf.data", HERE / "recording.data")
        report = json.loads(subprocess.check_output(
            [linescope, "report", "--json", "--symfs", folder, f"{folder}/perf.data"]))
    rows = {"\t".join(row) for line in report["lines"] for access in line["accesses"]
            for row in name_rows(access)}
    (HERE / "names.tsv").write_text("".join(f"{row}\n" for row in sorted(rows)))


if __name__ == "__main__":
    main(sys.argv[1])
