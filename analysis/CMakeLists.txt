bench_library(bench_analysis
  SOURCES allowance.cc attempt_record.cc bisection.cc branch_trends.cc case_judge.cc case_series.cc
          chain.cc change_points.cc changed_code.cc evidence.cc failure_tally.cc growth.cc
          measures.cc memory_fit.cc outcome.cc pace.cc probe.cc results.cc robust.cc rule.cc
          rule_3.cc schedule.cc selection.cc stalls.cc unpaired.cc usage.cc
          past/mismatch.cc past/plain_change.cc past/rule_1.cc past/rule_2.cc
          past/sequential_test.cc past/signed_rank.cc
  USES bench_base bench_proto Boost::headers)
