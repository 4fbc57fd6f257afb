bench_program(benchctl
  SOURCES calibrate.cc cancel.cc compare.cc connection.cc data.cc doctor.cc embedded_services.cc
          fixture_folder.cc init.cc job_flags.cc list.cc logs.cc main.cc members.cc
          operator_file.cc output.cc progress.cc queue.cc report.cc result_files.cc run.cc
          runner.cc session.cc watch.cc
  USES bench_pki bench_preflight bench_report bench_sandbox)
add_dependencies(benchctl bench-agent bench-controller bench-launcher)
