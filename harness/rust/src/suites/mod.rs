//! The cases of cases.jsonl. Each sets up its state, then starts its own clock.

mod concurrency;
mod delete_update;
mod io_runtime;
pub mod memory;
mod merge_dml;
mod metadata;
mod optimize_vacuum;
mod read_scan;
mod upkeep;
mod write;

use futures::future::LocalBoxFuture;

use crate::{
    catalog, error::Result, fixtures::*, handmade, outcome::Outcome, rows, workspace::Workspace,
};
use concurrency::Work::{Append, Increment, Read};
use metadata::Question;
use upkeep::Change;

pub type Run = Box<dyn for<'a> Fn(&'a Workspace) -> LocalBoxFuture<'a, Result<Outcome>>>;

/// A case that is only a query has that in the catalog, and reads its first table.
pub fn find(name: &str) -> Option<Run> {
    let entry = catalog::entry(name);
    let text = |key| entry[key].as_str().map(|text| &*String::leak(text.into()));
    let table = text("data").and_then(|tables| tables.split(' ').next());
    match (table, text("sql")) {
        (Some("tpcds"), Some(sql)) => Some(Box::new(move |it| {
            Box::pin(read_scan::query_tpcds(it, sql))
        })),
        (Some(table), Some(sql)) => Some(Box::new(move |it| {
            Box::pin(read_scan::scan(it, table, sql))
        })),
        _ => find_in_code(name),
    }
}

/// Each row is a name and the call that does the work.
macro_rules! cases {
    ($($name:literal => $suite:ident::$function:ident($($argument:expr),*),)*) => {
        fn find_in_code(name: &str) -> Option<Run> {
            match name {
                $($name => Some(Box::new(|it| Box::pin($suite::$function(it, $($argument),*)))),)*
                _ => None,
            }
        }
    };
}

cases! {
    "read_stream" => read_scan::stream(),
    "read_change_feed" => read_scan::change_feed("TRUE"),
    "read_change_feed_partition" => read_scan::change_feed("region = 'eu'"),
    "write_append_small_batches" => write::append(128),
    "write_append_large_batches" => write::append(4096),
    "write_overwrite" => write::overwrite(),
    "write_partitioned" => write::partitioned(),
    "write_large" => write::large(),
    "write_wide" => write::wide(),
    "write_with_settings" => write::with_settings(),
    "write_long_run" => write::long_run(10_000, 8),
    "write_replace_partition" => write::replace_partition(),
    "write_append_long_log" => write::append_to_long_log(),
    "write_record_batch_writer" => write::through_batch_writer(),
    "write_json_writer" => write::through_json_writer(),
    "write_sql_insert" => write::through_sql(),
    "write_schema_evolution" => write::evolve_schema(),
    "write_constraints_generated" => write::under_constraints(),
    "write_many_partitions" => write::many_partitions(false),
    "write_small_target_files" => write::small_target_files(),
    "write_append_checkpointed" => write::append_one_row(CHECKPOINTED, false),
    "write_append_stale" => write::append_from_behind(),
    "delete_only_filesMatchedFraction_0.05_rowsMatchedFraction_0.05"
        => merge_dml::delete_in_one_file(),
    "upsert_filesMatchedFraction_0.05_rowsMatchedFraction_0.1_rowsNotMatchedFraction_0.1"
        => merge_dml::upsert_in_one_file(),
    "merge_upsert_10pct" => merge_dml::upsert_everywhere(10),
    "merge_upsert_50pct" => merge_dml::upsert_everywhere(50),
    "merge_upsert_90pct" => merge_dml::upsert_everywhere(90),
    "merge_text_key_few_rows" => merge_dml::upsert_by_text(),
    "merge_all_partitions" => merge_dml::upsert_partitions(PARTITIONED, &rows::REGIONS),
    "merge_two_partitions" => merge_dml::upsert_partitions(PARTITIONED, &["apac", "us"]),
    "merge_many_partitions" => merge_dml::upsert_many_partitions(),
    "merge_conditional_few_rows" => merge_dml::update_if(),
    "merge_not_matched_by_source" => merge_dml::delete_unmatched(),
    "merge_change_feed" => merge_dml::upsert_partitions(CHANGES, &["apac", "us"]),
    "merge_empty_source" => merge_dml::upsert_partitions(PARTITIONED, &[]),
    "merge_long_run" => merge_dml::long_run(5),
    "delete_many_files" => delete_update::delete(CHECKPOINTED, "p < 5"),
    "delete_partition" => delete_update::delete(PARTITIONED, "region = 'eu'"),
    "delete_scattered_rows" => delete_update::delete(PARTITIONED, "id % 100 = 0"),
    "update_partition" => delete_update::update_sales("region = 'eu'"),
    "update_text_key_few_rows" => delete_update::update_by_text(),
    "metadata_table_load" => metadata::load(NARROW_SALES),
    "metadata_time_travel_v0" => metadata::travel_to_first_version(),
    "metadata_load_long_log" => metadata::load(LONG_LOG),
    "metadata_load_checkpoint" => metadata::load(CHECKPOINTED),
    "metadata_plan_scan" => metadata::ask_loaded_table(SHORTER_LOG, Question::ScanPlan),
    "metadata_list_partitions" => metadata::ask_loaded_table(LONG_LOG, Question::Partitions),
    "metadata_file_statistics" => metadata::ask_loaded_table(LONG_LOG, Question::FileStatistics),
    "metadata_refresh" => metadata::ask_loaded_table(LONG_LOG, Question::Refresh),
    "metadata_history" => metadata::history(),
    "metadata_write_checkpoint" => metadata::write_checkpoint(),
    "metadata_rewrite_checkpoint" => write::append_one_row(CHECKPOINTED, true),
    "metadata_load_tombstones" => metadata::load(handmade::TOMBSTONES),
    "metadata_open_without_files" => metadata::open_without_files(),
    "metadata_open_without_statistics" => metadata::open_without_statistics(),
    "metadata_refresh_new_commits" => metadata::catch_up(),
    "metadata_travel_by_time" => metadata::travel_by_time(),
    "metadata_log_buffer_1" => metadata::load_with(Some(1), None),
    "metadata_log_buffer_64" => metadata::load_with(Some(64), None),
    "metadata_log_batch_32" => metadata::load_with(None, Some(32)),
    "optimize_nothing_to_do" => optimize_vacuum::compact(MANY_FILES, false),
    "optimize_commit_often" => optimize_vacuum::compact(PARTITIONED_SMALL_FILES, true),
    "optimize_compact_small_files" => optimize_vacuum::compact(SMALL_FILES, false),
    "optimize_compact_partitions" => optimize_vacuum::compact(PARTITIONED_SMALL_FILES, false),
    "optimize_z_order" => optimize_vacuum::z_order(PARTITIONED),
    "vacuum_dry_run_lite" => optimize_vacuum::vacuum(true),
    "vacuum_execute_lite" => optimize_vacuum::vacuum(false),
    "vacuum_full_deep_partitions" => optimize_vacuum::vacuum_full(),
    "restore_earlier_version" => upkeep::change_log(SHORTER_LOG, Change::Restore),
    "repair_missing_files" => upkeep::change_log(SHORTER_LOG, Change::Repair),
    "convert_parquet" => upkeep::convert(),
    "log_compaction" => upkeep::change_log(SHORTER_LOG, Change::CompactLog),
    "log_clean_up" => upkeep::change_log(handmade::EXPIRED_LOG, Change::CleanUpLog),
    "concurrent_appends" => concurrency::race(&[Append; 4], 5),
    "concurrent_conflicting_merges" => concurrency::race(&[Increment; 4], 1),
    "concurrent_readers_and_writers" => concurrency::race(&[Append, Append, Read, Read], 5),
    "io_shared_runtime" => io_runtime::read(io_runtime::Runner::Shared),
    "io_dedicated_runtime" => io_runtime::read(io_runtime::Runner::Dedicated),
    "io_supplied_runtime" => io_runtime::read(io_runtime::Runner::Supplied),
    "io_configured_runtime" => io_runtime::read(io_runtime::Runner::Configured),
    "large_write_partitions" => write::many_partitions(true),
    "large_write_long_run" => write::long_run(300_000, 20),
    "large_merge_few_rows" => merge_dml::upsert_large(101),
    "large_merge_large_source" => merge_dml::upsert_large(1),
    "large_merge_long_run" => merge_dml::long_run(50),
    "large_delete_scattered_rows" => delete_update::delete(LARGE, "id % 101 = 0"),
    "large_optimize_z_order" => optimize_vacuum::z_order(LARGE),
    "large_load_files" => metadata::load(LARGE_CHECKPOINT),
    "large_write_checkpoint" => write::append_one_row(LARGE_CHECKPOINT, true),
    "tpcds_merge_web_returns" => merge_dml::upsert_web_returns(),
    "memory_checkpoint" => memory::read_checkpoint(),
    "memory_compressible_checkpoint" => memory::read_checkpoint(),
    "memory_streaming_scan" => memory::scan(),
    "memory_streaming_write" => memory::write(),
}
