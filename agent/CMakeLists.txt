bench_library(bench_agent_context SOURCES journal.cc USES bench_proto bench_sandbox)
add_subdirectory(build)
add_subdirectory(store)
add_subdirectory(measure)
add_subdirectory(explain)
bench_library(bench_agent COLD
  SOURCES attempt.cc controller_link.cc earlier_job.cc exchange.cc health.cc job_runner.cc
          limit_flags.cc machine_guard.cc runner_setup.cc running_job.cc work_ahead.cc
  USES bench_agent_build bench_agent_measure bench_agent_explain bench_pki)
bench_program(bench-agent COLD SOURCES main.cc USES bench_agent)
