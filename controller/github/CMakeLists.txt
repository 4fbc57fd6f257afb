bench_library(bench_controller_github COLD
  SOURCES announcer.cc api.cc bot.cc checks.cc command.cc credentials.cc dispatcher.cc inbox.cc payloads.cc
          poller.cc queue_commands.cc rate_limit.cc replies.cc repository.cc run_state.cc
          settings.cc threads.cc triage.cc webhook.cc workflow.cc
  USES bench_controller_web bench_flags bench_http)
