bench_program(benchctl COLD
  SOURCES connect.cc main.cc output.cc progress.cc archive/archive.cc archive/backup.cc
          archive/backup_flags.cc
          archive/import.cc archive/query.cc fleet/init.cc fleet/members.cc fleet/runner.cc
          fleet/runner_install.cc fleet/token.cc
          jobs/answer.cc jobs/bisect.cc
          jobs/calibrate.cc jobs/cancel.cc jobs/compare.cc
          jobs/continue.cc jobs/data.cc jobs/explain.cc jobs/job_flags.cc jobs/jobs.cc
          jobs/list.cc jobs/logs.cc jobs/memory.cc jobs/queue.cc jobs/script_flag.cc
          jobs/result_files.cc jobs/run.cc jobs/side_flags.cc jobs/storage_flags.cc jobs/sweep.cc jobs/watch.cc
          jobs/variable_flags.cc
          jobs/case_listing.cc jobs/work_flags.cc machine/cache.cc machine/doctor.cc
          machine/security_check.cc machine/security_mode.cc provision/approve.cc
          provision/attempt_flags.cc provision/plan_and_apply.cc provision/rotate_key.cc
          provision/rotate_runner.cc results/annotate.cc results/attach.cc
          results/changes.cc results/history.cc
          results/report.cc results/serve.cc results/verify.cc shell/completion.cc shell/manual.cc
  USES bench_cache bench_client bench_flags bench_perf bench_provisioning bench_report_html bench_sandbox)
add_dependencies(benchctl bench-agent bench-controller bench-launcher bench-nft-reader)

# For the packages.
set(shell ${PROJECT_BINARY_DIR}/shell)
add_custom_command(TARGET benchctl POST_BUILD
  COMMAND mkdir -p ${shell}
  COMMAND benchctl manual >${shell}/benchctl.1
  COMMAND benchctl completion bash >${shell}/benchctl
  COMMAND benchctl completion zsh >${shell}/_benchctl
  COMMAND benchctl completion fish >${shell}/benchctl.fish)
