bench_library(bench_controller_jobs
  SOURCES assemble_report.cc mirror.cc profile.cc releases.cc submitter.cc warnings.cc
  USES bench_analysis bench_controller_store bench_sandbox)
