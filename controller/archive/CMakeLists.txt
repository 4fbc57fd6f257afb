bench_library(bench_controller_archive
  SOURCES attachments.cc audit.cc compaction.cc dataset.cc duck.cc duck_rows.cc edits.cc folder.cc
          history.cc hot_rows.cc imports.cc job_reader.cc job_search.cc maintenance.cc net_changes.cc packing.cc publication.cc
          mending.cc query_process.cc run_rows.cc samples.cc sent_results.cc settings.cc
          gap_commands.cc snapshot.cc tracks.cc user_query.cc
  USES bench_controller_jobs bench_flags bench_preflight bench_report duckdb)
