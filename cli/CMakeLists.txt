bench_program(benchctl
  SOURCES calibrate.cc cancel.cc compare.cc data.cc doctor.cc embedded_services.cc fixture_folder.cc
          job_flags.cc
          list.cc logs.cc main.cc output.cc progress.cc report.cc result_files.cc run.cc session.cc
          watch.cc
  USES bench_preflight bench_report bench_sandbox)
add_dependencies(benchctl bench-agent bench-controller bench-launcher)
