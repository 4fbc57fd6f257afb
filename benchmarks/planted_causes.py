#!/usr/bin/python3
"""Plants ten regressions in C, Rust and Python, and asks `benchctl explain` for each one's cause.

It also explains equal builds, where no function may be named. With the path of a delta-rs clone as
its argument, it plants one in real delta-rs in their place.
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from measuring import ROOT, Targets, benchctl, compare, git


class Cause(NamedTuple):
    file: str
    constant: str
    value: int
    measure: str
    function: str


CAUSES = [
    Cause("app.c", "CHECKSUM_ROUNDS", 12, "time", "checksum"),
    Cause("app.c", "SORTS", 1, "time", "find_median"),
    Cause("app.c", "BUFFER_MB", 16, "memory", "buffer_output"),
    Cause("app.c", "TABLE_MB", 75, "memory", "fill"),
    Cause("app.rs", "DECODE_ROUNDS", 6, "time", "app::decode"),
    Cause("app.rs", "INDEX_ROUNDS", 6, "time", "app::Column::rebuild"),
    Cause("app.rs", "SNAPSHOT_COPIES", 4, "memory", "app::snapshot"),
    Cause("app.py", "VALIDATIONS", 8, "time", "Schema.validate"),
    Cause("app.py", "ENCODINGS", 6, "time", "encode"),
    Cause("app.py", "CACHED_PAGES", 1500, "memory", "fill_cache"),
]
BUILDS = {"app.c": "cc -O2 -o app app.c", "app.rs": "rustc --edition=2021 -O app.rs"}

# In delta-rs, each load of a table gets a needless check.
REAL_FILE = "crates/core/src/table/mod.rs"
REAL_PLACE = "pub async fn load(&mut self) -> Result<(), DeltaTableError> {"
REAL_CAUSE = """
#[inline(never)]
fn audit_location(location: &str) -> usize {
    (0..100_000).map(|n| format!("{location}/{n}").to_uppercase().len()).sum()
}
"""


def explain(home: Path, measure: str, *arguments: str | Path) -> dict[str, Any]:
    report = compare(home, *arguments, "--max-pairs=1").report
    case = report["cases"][0]["case"]
    found = benchctl(home, "explain", report["job"], case, "--measure", measure)
    if found["problem"]:  # It names no function, which must not pass for equal builds.
        sys.exit(f"{case} was not explained: {found['problem']}")
    return found


def describe(explanation: dict[str, Any]) -> str:
    named = [
        f"{one['name']} +{one['growth']:.3g} {explanation['unit']}"
        for one in explanation["functions"]
    ]
    whole = f"{explanation['base']:.3g} {explanation['unit']}"
    return f"{', '.join(named[:2]) or 'none'}, of {whole}, in {explanation['seconds']:.0f} s"


def plant_in_small_programs(folder: Path, targets: Targets) -> None:
    repository = shutil.copytree(ROOT / "benchmarks/planted", folder / "repository")
    script = folder / "work.py"
    script.write_text("import app\n\ndef bench_run():\n    app.run()\n")
    git(repository, "init", "--quiet")
    git(repository, "add", "--all")
    git(repository, "commit", "--quiet", "--message=Base")

    def explain_edit(file: str, measure: str, text: str) -> dict[str, Any]:
        (repository / file).write_text(text)
        work = (
            [f"--build={BUILDS[file]}", "--command=./app"]
            if file in BUILDS
            else [f"--script={script}"]
        )
        found = explain(folder, measure, "HEAD", ".", "--project=any", "--repo", repository, *work)
        git(repository, "checkout", "--quiet", ".")
        return found

    right = 0
    for cause in CAUSES:
        text = (repository / cause.file).read_text()
        text = re.sub(
            rf"({cause.constant}\b(: \w+)?( =)? )\d+", rf"\g<1>{cause.value}", text, count=1
        )
        found = explain_edit(cause.file, cause.measure, text)
        first = [(one["name"], one["changed"]) for one in found["functions"][:1]]
        right += first == [(cause.function, True)]
        print(
            f"       {cause.file}, {cause.measure} in {cause.function}: {describe(found)}",
            flush=True,
        )
    targets.holds(
        f"the right function is first in {right} of {len(CAUSES)} (target: 9)", right >= 9
    )

    for file, measure in dict.fromkeys((cause.file, cause.measure) for cause in CAUSES):
        # A blank line makes it a build of its own.
        found = explain_edit(file, measure, (repository / file).read_text() + "\n")
        targets.holds(
            f"equal builds of {file}, {measure}: {describe(found)}", not found["functions"]
        )


def plant_in_delta_rs(home: Path, clone: Path, targets: Targets) -> None:
    source = clone / REAL_FILE
    original = source.read_text()
    if REAL_PLACE not in original:
        sys.exit(f"{source} has changed, and has no `{REAL_PLACE}`.")
    call = "std::hint::black_box(audit_location(self.table_url().as_str()));"
    source.write_text(original.replace(REAL_PLACE, REAL_PLACE + call) + REAL_CAUSE)
    try:
        found = explain(home, "time", "HEAD", ".", "--repo", clone, "--case=metadata_table_load")
    finally:
        source.write_text(original)
    first = [one["name"] for one in found["functions"][:1]]
    targets.holds(
        f"in delta-rs: {describe(found)}", first == ["deltalake_core::table::audit_location"]
    )
    targets.at_most("its measuring", found["seconds"], 60, "s")


def main() -> None:
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:]:
            # Your own home may have the base's build already.
            plant_in_delta_rs(
                Path(os.environ.get("DELTA_BENCH_HOME", folder)),
                Path(sys.argv[1]).resolve(),
                targets,
            )
        else:
            plant_in_small_programs(Path(folder), targets)
    targets.exit()


if __name__ == "__main__":
    main()
