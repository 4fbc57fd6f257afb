bench_library(bench_analysis
  SOURCES failure_tally.cc plain_change.cc rule_1.cc rule_2.cc stalls.cc attempt_record.cc bisection.cc branch_trends.cc case_judge.cc case_series.cc
          chain.cc change_points.cc measures.cc memory_fit.cc pace.cc probe.cc robust.cc rule.cc schedule.cc
          selection.cc sequential_test.cc signed_rank.cc unpaired.cc changed_code.cc growth.cc usage.cc
  USES bench_base bench_proto Boost::headers)
