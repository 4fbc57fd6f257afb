"""The right answer to each case that is more than a query of the catalog."""

from dataclasses import dataclass, field

from .formula import (
    ANSWERS,
    CHANGED,
    KEYED,
    KEYED_ROWS,
    LARGE,
    LARGE_FACTOR,
    NARROW,
    PARTITIONED,
    PARTITIONED_ROWS,
    ROWS,
    WIDE,
    bucketed,
    keyed,
    raised,
    sales,
    together,
    without,
)


@dataclass
class Answer:
    rows: str = ""
    """The query that gives them."""
    facts: list[str] = field(default_factory=list)
    is_table: bool = False
    """Whether they are what the case leaves in a table, and not what it returns."""
    has_data: bool = True
    """Or else the rows are the paths of the table's first files, which exist only in its log."""


def facts(**values: object) -> Answer:
    return Answer(facts=[f"{name}={value}" for name, value in values.items()])


def table(rows: str, **values: object) -> Answer:
    return Answer(rows, facts(**values).facts, is_table=True)


def log(paths: int, where: str = "true", **values: object) -> Answer:
    rows = f"""SELECT printf('p=%d/part-%08d.parquet', n % 50, n) AS path
        FROM range({paths}) files(n) WHERE {where}"""
    return Answer(rows, facts(**values).facts, is_table=True, has_data=False)


def _upserted(matched: str, new_rows: int) -> Answer:
    is_new = f"id >= {ROWS}"
    return table(sales(ROWS + new_rows, is_new, f"{is_new} OR {matched}"), version=20)


def _feed(where: str) -> Answer:
    kinds = [
        ("insert", PARTITIONED, "true"),
        ("update_preimage", PARTITIONED, "id % 10 = 0"),
        ("update_postimage", raised(PARTITIONED), "id % 10 = 0"),
        ("delete", PARTITIONED, "id % 100 = 1"),
    ]
    sums = "SELECT '{}' AS kind, COUNT(*) AS rows, SUM(value_i64) AS sum FROM ({}) WHERE {} AND {}"
    return Answer(together(*(sums.format(*kind, where) for kind in kinds)))


def _counters(count: int, value: str, commits: int) -> Answer:
    return table(f"SELECT id, ({value})::BIGINT AS n FROM range({count}) ids(id)", version=commits)


def _repeated(rows_at_sf1: int, commits: int) -> Answer:
    rows = f"SELECT once.* FROM ({keyed(rows_at_sf1 * LARGE_FACTOR)}) once, range({commits})"
    return table(rows, version=commits - 1)


_IN_LAST_FILE = f"id >= {ROWS - ROWS // 20}"
_TWO_REGIONS = "region IN ('apac', 'us')"
_APPENDED = table(together(PARTITIONED, sales(PARTITIONED_ROWS, "1")), version=1)
_RETURNS = f"""SELECT * REPLACE (IF(wr_order_number % 10 = 0, 101, wr_return_quantity)
    AS wr_return_quantity) FROM '{ANSWERS}/web_returns.parquet'"""

KNOWN = {
    "read_stream": facts(rows=KEYED_ROWS),
    "read_change_feed": _feed("true"),
    "read_change_feed_partition": _feed("region = 'eu'"),
    "write_append_small_batches": table(NARROW, version=78),
    "write_append_large_batches": table(NARROW, version=2),
    "write_overwrite": table(sales(ROWS, "1"), version=20),
    "write_partitioned": table(PARTITIONED, version=0),
    "write_large": table(KEYED, version=0),
    "write_wide": table(WIDE, version=0),
    "write_with_settings": table(PARTITIONED, codec="ZSTD", largest_row_group=5000),
    "write_long_run": _repeated(10_000, commits=8),
    "write_replace_partition": table(raised(PARTITIONED, "region = 'eu'"), version=1),
    "write_append_long_log": log(150, version=152, files=153),
    "write_record_batch_writer": _APPENDED,
    "write_json_writer": table(together(PARTITIONED, sales(PARTITIONED_ROWS // 5, "1")), version=1),
    "write_sql_insert": _APPENDED,
    "write_schema_evolution": table(together(NARROW, bucketed(sales(PARTITIONED_ROWS, "1"), 8))),
    "write_constraints_generated": table(
        f"SELECT *, value_i64 * 2 AS doubled FROM ({PARTITIONED})"
    ),
    "write_many_partitions": table(bucketed(PARTITIONED, 128), version=0),
    "write_small_target_files": table(sales(KEYED_ROWS), version=1),
    "write_append_checkpointed": log(20_000, version=1, files=20_001),
    "write_append_stale": log(150, version=150, files=151),
    "delete_only_filesMatchedFraction_0.05_rowsMatchedFraction_0.05": table(
        without(NARROW, f"{_IN_LAST_FILE} AND id % 20 = 0"), version=20
    ),
    "upsert_filesMatchedFraction_0.05_rowsMatchedFraction_0.1_rowsNotMatchedFraction_0.1": (
        _upserted(f"{_IN_LAST_FILE} AND id % 10 = 0", ROWS // 200)
    ),
    **{
        f"merge_upsert_{n}pct": _upserted(f"id * {n} % 100 < {n}", ROWS * n // 1000)
        for n in (10, 50, 90)
    },
    "merge_text_key_few_rows": table(keyed(KEYED_ROWS, "id % 60 = 0")),
    "merge_all_partitions": table(raised(PARTITIONED)),
    "merge_two_partitions": table(raised(PARTITIONED, _TWO_REGIONS)),
    "merge_many_partitions": table(raised(sales(200), "id % 10 = 0")),
    "merge_conditional_few_rows": table(raised(NARROW, "id % 1000 = 0")),
    "merge_not_matched_by_source": table(
        without(raised(PARTITIONED, "region = 'eu'"), "region <> 'eu' AND id % 10 = 0")
    ),
    "merge_change_feed": table(
        together(
            without(CHANGED, _TWO_REGIONS), without(raised(PARTITIONED), f"NOT {_TWO_REGIONS}")
        )
    ),
    "merge_empty_source": table(PARTITIONED),
    "merge_long_run": table(sales(ROWS, "id < 500"), version=24),
    "delete_many_files": log(20_000, "n % 50 >= 5", version=1, files=18_000),
    "delete_partition": table(without(PARTITIONED, "region = 'eu'")),
    "delete_scattered_rows": table(without(PARTITIONED, "id % 100 = 0")),
    "update_partition": table(raised(PARTITIONED, "region = 'eu'")),
    "update_text_key_few_rows": table(raised(KEYED, "row_key < '001'", "n0")),
    "metadata_table_load": facts(version=19, files=20),
    "metadata_time_travel_v0": facts(version=0, files=1),
    "metadata_load_long_log": facts(version=499, files=500),
    "metadata_load_checkpoint": facts(version=0, files=20_000),
    "metadata_plan_scan": facts(count=150),
    "metadata_list_partitions": facts(count=50),
    "metadata_file_statistics": facts(count=500),
    "metadata_refresh": facts(count=499),
    "metadata_history": facts(commits=500),
    "metadata_write_checkpoint": log(150, version=149, files=150, checkpoint=149),
    "metadata_rewrite_checkpoint": log(20_000, version=1, files=20_001, checkpoint=1),
    "metadata_load_tombstones": facts(version=1, files=500),
    "metadata_open_without_files": facts(version=149),
    "metadata_open_without_statistics": facts(version=0, files=20_000),
    "metadata_refresh_new_commits": facts(version=149, files=150),
    "metadata_travel_by_time": facts(version=149, files=150),
    "metadata_log_buffer_1": facts(version=149, files=150, commits=150),
    "metadata_log_buffer_64": facts(version=149, files=150, commits=150),
    "metadata_log_batch_32": facts(version=149, files=150, commits=150),
    "optimize_nothing_to_do": table(sales(200), compacted="false"),
    "optimize_commit_often": table(NARROW, compacted="true"),
    "optimize_compact_small_files": table(NARROW, compacted="true"),
    "optimize_compact_partitions": table(NARROW, compacted="true"),
    "optimize_z_order": table(PARTITIONED, version=1),
    "vacuum_dry_run_lite": table(sales(ROWS // 4), dead=20, unlisted_files=20),
    "vacuum_execute_lite": table(sales(ROWS // 4), dead=20, unlisted_files=0),
    "vacuum_full_deep_partitions": Answer(
        facts=[
            f"year={n // 100}/month={n // 10 % 10}/day={n % 10}/stray.parquet"
            for n in range(0, 1000, 5)
        ]
    ),
    "restore_earlier_version": log(101, version=150, files=101),
    "repair_missing_files": log(0, version=150, files=0),
    "convert_parquet": table(sales(200), version=0),
    "log_compaction": log(150, version=149, compacted_files=150),
    "log_clean_up": log(500, version=499, commits=1),
    "concurrent_appends": _counters(21_000, "id >= 1000", commits=20),
    "concurrent_conflicting_merges": _counters(1000, "4", commits=4),
    "concurrent_readers_and_writers": _counters(11_000, "id >= 1000", commits=10),
    "large_write_partitions": table(LARGE, version=0),
    "large_write_long_run": _repeated(300_000, commits=20),
    "large_merge_few_rows": table(raised(LARGE, "id % 101 = 0")),
    "large_merge_large_source": table(raised(LARGE, "id % 1000 = 0")),
    "large_merge_long_run": table(sales(ROWS, "id < 5000"), version=69),
    "large_delete_scattered_rows": table(without(LARGE, "id % 101 = 0")),
    "large_optimize_z_order": table(LARGE, version=1),
    "large_load_files": facts(version=0, files=100_000),
    "large_write_checkpoint": log(100_000, version=1, files=100_001, checkpoint=1),
    "tpcds_merge_web_returns": table(_RETURNS, version=1),
}

WITHOUT_ANSWER = {
    "io_runtime": "Its cases read bytes through the store's client, and give only their count.",
    "memory": "Its cases run only to measure memory, on inputs of the user's sizes.",
}
"""By suite."""
