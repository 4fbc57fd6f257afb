bench_library(bench_report
  SOURCES announcement.cc archive_report.cc document.cc comparison_layout.cc headline.cc history_report.cc jobs_report.cc json_report.cc net_changes_report.cc
          job_commands.cc
          backup_report.cc input_limits.cc layout.cc markdown.cc memory_layout.cc pairs_file.cc phrases.cc plain_text.cc
          pull_request_comment.cc queue_report.cc render.cc report_audit.cc result_comparison.cc
          result_file.cc rows.cc stacks.cc sweep_report.cc unpaired_layout.cc why.cc
  USES bench_analysis)
add_subdirectory(html)
