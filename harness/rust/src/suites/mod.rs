//! The cases of cases.jsonl. Each sets up fresh state, then starts its own clock.

mod concurrency;
mod delete_update;
mod io_runtime;
pub mod memory;
mod merge_dml;
mod metadata;
mod optimize_vacuum;
mod read_scan;
mod write;

use futures::future::LocalBoxFuture;

use crate::{error::Result, fixtures::*, outcome::Outcome, rows, workspace::Workspace};
use concurrency::Work::{Append, Increment, Read};
use metadata::Question;

pub type Run = for<'a> fn(&'a Workspace) -> LocalBoxFuture<'a, Result<Outcome>>;

/// Each row is a name and the call that does the work.
macro_rules! cases {
    ($($name:literal => $suite:ident::$function:ident($($argument:expr),*),)*) => {
        pub fn find(name: &str) -> Option<Run> {
            match name {
                $($name => Some(|workspace| Box::pin($suite::$function(workspace, $($argument),*))),)*
                _ => None,
            }
        }
    };
}

cases! {
    "read_full_scan_narrow" => read_scan::scan(NARROW_SALES, read_scan::EVERYTHING),
    "read_projection_region" => read_scan::scan(NARROW_SALES, read_scan::SUM_BY_REGION),
    "read_filter_flag_true" => read_scan::scan(NARROW_SALES, read_scan::COUNT_FLAGGED),
    "read_pruned_by_partition" => read_scan::scan(PARTITIONED, read_scan::SUM_ONE_REGION),
    "read_pruned_by_statistics" => read_scan::scan(NARROW_SALES, read_scan::SUM_FIRST_IDS),
    "read_wide_projection" => read_scan::scan(WIDE, rows::WIDE_DIGEST),
    "read_many_files" => read_scan::scan(MANY_FILES, read_scan::SUM_ALL),
    "read_text_columns" => read_scan::scan(KEYED, rows::KEYED_DIGEST),
    "read_stream" => read_scan::stream(),
    "write_append_small_batches" => write::append(128),
    "write_append_large_batches" => write::append(4096),
    "write_overwrite" => write::overwrite(),
    "write_partitioned" => write::partitioned(),
    "write_large" => write::large(),
    "write_wide" => write::wide(),
    "write_replace_partition" => write::replace_partition(),
    "write_append_long_log" => write::append_to_long_log(),
    "delete_only_filesMatchedFraction_0.05_rowsMatchedFraction_0.05"
        => merge_dml::delete_in_one_file(),
    "upsert_filesMatchedFraction_0.05_rowsMatchedFraction_0.1_rowsNotMatchedFraction_0.1"
        => merge_dml::upsert_in_one_file(),
    "merge_upsert_10pct" => merge_dml::upsert_everywhere(10),
    "merge_upsert_50pct" => merge_dml::upsert_everywhere(50),
    "merge_upsert_90pct" => merge_dml::upsert_everywhere(90),
    "merge_text_key_few_rows" => merge_dml::upsert_by_text(),
    "merge_all_partitions" => merge_dml::upsert_partitions(&rows::REGIONS),
    "merge_two_partitions" => merge_dml::upsert_partitions(&["apac", "us"]),
    "merge_conditional_few_rows" => merge_dml::update_if(),
    "delete_partition" => delete_update::delete("region = 'eu'"),
    "delete_scattered_rows" => delete_update::delete("id % 100 = 0"),
    "update_partition" => delete_update::update_sales("region = 'eu'"),
    "update_text_key_few_rows" => delete_update::update_by_text(),
    "metadata_table_load" => metadata::load(NARROW_SALES),
    "metadata_time_travel_v0" => metadata::travel_to_first_version(),
    "metadata_load_long_log" => metadata::load(LONG_LOG),
    "metadata_load_checkpoint" => metadata::load(CHECKPOINTED),
    "metadata_plan_scan" => metadata::ask_loaded_table(Question::ScanPlan),
    "metadata_list_partitions" => metadata::ask_loaded_table(Question::Partitions),
    "metadata_file_statistics" => metadata::ask_loaded_table(Question::FileStatistics),
    "metadata_refresh" => metadata::ask_loaded_table(Question::Refresh),
    "metadata_history" => metadata::history(),
    "metadata_write_checkpoint" => metadata::write_checkpoint(),
    "optimize_compact_small_files" => optimize_vacuum::compact(SMALL_FILES),
    "optimize_compact_partitions" => optimize_vacuum::compact(PARTITIONED_SMALL_FILES),
    "optimize_z_order" => optimize_vacuum::z_order(),
    "vacuum_dry_run_lite" => optimize_vacuum::vacuum(true),
    "vacuum_execute_lite" => optimize_vacuum::vacuum(false),
    "concurrent_appends" => concurrency::race(&[Append; 4], 5),
    "concurrent_conflicting_merges" => concurrency::race(&[Increment; 4], 1),
    "concurrent_readers_and_writers" => concurrency::race(&[Append, Append, Read, Read], 5),
    "io_shared_runtime" => io_runtime::read(false),
    "io_dedicated_runtime" => io_runtime::read(true),
    "memory_checkpoint" => memory::read_checkpoint(),
    "memory_compressible_checkpoint" => memory::read_checkpoint(),
    "memory_streaming_scan" => memory::scan(),
    "memory_streaming_write" => memory::write(),
}
