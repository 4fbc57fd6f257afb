bench_library(bench_controller_jobs COLD
  SOURCES affected.cc assemble_report.cc branch.cc checkout.cc exports.cc git_dependencies.cc
          interpreter.cc mirror.cc mirrors.cc own_work.cc patches.cc profile.cc
          projects.cc releases.cc remote.cc reverts.cc submission_check.cc submitter.cc tree_editor.cc
          warnings.cc
  USES bench_analysis bench_controller_store bench_object_store bench_pki bench_sandbox)
