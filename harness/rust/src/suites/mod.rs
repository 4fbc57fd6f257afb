//! The cases. Each sets up fresh state, then starts its own clock.

mod merge_dml;
mod metadata;
mod optimize_vacuum;
mod read_scan;
mod write;

use futures::future::LocalBoxFuture;

use crate::{outcome::Outcome, workspace::Workspace, Result};

type Run = for<'a> fn(&'a Workspace) -> LocalBoxFuture<'a, Result<Outcome>>;

pub struct Case {
    pub suite: &'static str,
    pub name: &'static str,
    pub run: Run,
}

/// Each row is a name and the call that does the work. The suite is the call's module.
macro_rules! cases {
    ($($name:literal => $suite:ident::$function:ident($($argument:expr),*),)*) => {
        &[$(Case {
            suite: stringify!($suite),
            name: $name,
            run: |workspace| Box::pin($suite::$function(workspace, $($argument),*)),
        },)*]
    };
}

pub const CASES: &[Case] = cases! {
    "read_full_scan_narrow" => read_scan::scan(read_scan::EVERYTHING),
    "read_projection_region" => read_scan::scan(read_scan::SUM_BY_REGION),
    "read_filter_flag_true" => read_scan::scan(read_scan::COUNT_FLAGGED),
    "write_append_small_batches" => write::append(128),
    "write_append_large_batches" => write::append(4096),
    "write_overwrite" => write::overwrite(),
    "delete_only_filesMatchedFraction_0.05_rowsMatchedFraction_0.05"
        => merge_dml::delete_in_one_file(),
    "upsert_filesMatchedFraction_0.05_rowsMatchedFraction_0.1_rowsNotMatchedFraction_0.1"
        => merge_dml::upsert_in_one_file(),
    "merge_upsert_10pct" => merge_dml::upsert_everywhere(10),
    "merge_upsert_50pct" => merge_dml::upsert_everywhere(50),
    "merge_upsert_90pct" => merge_dml::upsert_everywhere(90),
    "metadata_table_load" => metadata::load(),
    "metadata_time_travel_v0" => metadata::travel_to_first_version(),
    "optimize_compact_small_files" => optimize_vacuum::compact(),
    "vacuum_dry_run_lite" => optimize_vacuum::vacuum(true),
    "vacuum_execute_lite" => optimize_vacuum::vacuum(false),
};
