"""`answers` writes the known answers beside the fixtures. `check CASE FOLDER [FACT...]` reads the
table that the case has left there, and prints the answer to the harness protocol's `check`."""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import duckdb

from . import audit
from .delta_table import DeltaTable
from .formula import ANSWERS, FIXTURES, database, database_with_formula
from .known import KNOWN, Answer
from .rows_file import as_line, write_rows

SCRATCH = Path(os.environ["BENCH_SCRATCH"])
# Of a larger table that is wrong, only the hash is handed over.
MOST_ROWS = 1_000_000


def in_order(rows: str) -> str:
    """Engines differ in where they put a partition's column."""
    names = ", ".join(f'"{name}"' for name in sorted(database().sql(rows).columns))
    return f"SELECT {names} FROM ({rows})"


def digest(rows: str, facts: list[str]) -> str:
    rows = in_order(rows)
    sums = database().sql(f"SELECT COUNT(*), SUM(hash(*COLUMNS(*))) FROM ({rows})").fetchall()
    described = [database().sql(rows).columns, sums, sorted(facts)]
    return hashlib.sha256(repr(described).encode()).hexdigest()


def export(rows: str, facts: list[str], file: Path) -> bool:
    query = database().sql(rows) if rows else None
    found = query.limit(MOST_ROWS + 1).fetchall() if query else []
    if len(found) <= MOST_ROWS:
        write_rows(file, as_line(query.columns if query else []), [*facts, *found])
    return len(found) <= MOST_ROWS


def wanted_answers(wanted: set[str]) -> Iterator[tuple[str, Answer]]:
    made = None
    listed = map(json.loads, Path(__file__).with_name("cases.jsonl").read_text().splitlines())
    for case in sorted(listed, key=lambda case: case.get("data", "")):
        tables = case.get("data", "").split()
        if not tables or not wanted.issuperset(tables):
            continue
        if "sql" in case and tables[0] not in ("tpcds", made):
            database().execute(f"CREATE OR REPLACE TABLE sales AS {FIXTURES[made := tables[0]]}")
        if answer := Answer(case["sql"]) if "sql" in case else KNOWN.get(case["case"]):
            yield case["case"], answer


def write_answers(wanted: set[str]) -> None:
    ANSWERS.mkdir()
    database_with_formula()
    # The files from which the harness has just written the tables of TPC-DS.
    for file in SCRATCH.glob("*.parquet"):
        database().read_parquet(str(file)).create_view(file.stem)
    if "tpcds" in wanted:
        shutil.copy(SCRATCH / "web_returns.parquet", ANSWERS)
    for case, answer in wanted_answers(wanted):
        if answer.is_table:
            (ANSWERS / case).write_text(digest(answer.rows, answer.facts))
        else:
            export(answer.rows, answer.facts, ANSWERS / case)


def read_back(folder: Path, answer: Answer) -> tuple[str, list[str], dict[str, str]]:
    """The query for its rows, its facts with any faults, and its traits."""
    table = DeltaTable(folder)
    names = (fact.partition("=")[0] for fact in answer.facts)
    facts = [f"{name}={audit.FACTS[name](table)}" for name in names if name in audit.FACTS]
    if table.data_files:
        table.load()
        facts += set(audit.false_statistics(table))
    return table.rows() if answer.has_data else table.made_up_paths(), facts, audit.traits(table)


def check(case: str, folder: Path, given_facts: list[str]) -> dict[str, object]:
    answer, right_hash = KNOWN[case], (ANSWERS / case).read_text()
    try:
        rows, facts, traits = read_back(folder, answer)
        result_hash = digest(rows, facts := facts + given_facts)
    except (duckdb.Error, OSError, ValueError, LookupError, TypeError) as error:
        why = str(error).replace(str(folder), "TABLE").partition("\n")[0]
        rows, facts, traits = "", [f"DuckDB can't read the table: {why}"], {}
        result_hash = "unreadable"
    said = {"result_hash": result_hash, "right_hash": right_hash, "traits": traits}
    if result_hash != right_hash:
        database_with_formula()
        for name, query, its_facts in [
            ("result", rows, facts),
            ("right", answer.rows, answer.facts),
        ]:
            if export(query and in_order(query), its_facts, SCRATCH / name):
                said[f"{name}_rows"] = name
    return dict(said)


match sys.argv[1:]:
    case ["answers", *words]:
        write_answers(set(words))
    case ["check", name, location, *stated]:
        print(json.dumps(check(name, Path(location), stated)))
    case _:
        sys.exit(__doc__)
sys.stdout.flush()
os._exit(0)
