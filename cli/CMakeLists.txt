bench_program(benchctl
  SOURCES annotate.cc archive.cc archive_session.cc backup.cc bisect.cc calibrate.cc cancel.cc
          changes.cc compare.cc connection.cc data.cc doctor.cc embedded_services.cc
          fixture_folder.cc history.cc import.cc init.cc job_flags.cc list.cc logs.cc main.cc
          members.cc memory.cc operator_file.cc output.cc progress.cc provision.cc
          provision_approve.cc provision_attempt.cc provision_rotate_key.cc
          provision_rotate_runner.cc query.cc queue.cc report.cc result_files.cc run.cc runner.cc
          runner_install.cc security_check.cc security_mode.cc serve.cc session.cc storage_flags.cc
          verify.cc watch.cc
  USES bench_object_store bench_pki bench_preflight bench_provisioning bench_report_html bench_sandbox)
add_dependencies(benchctl bench-agent bench-controller bench-launcher bench-nft-reader)
