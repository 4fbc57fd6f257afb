find_package(GTest CONFIG REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

bench_program(unit-tests
  SOURCES agent/answers_test.cc
          agent/build_plan_test.cc
          agent/cache_test.cc
          agent/inventory_test.cc
          agent/journal_test.cc
          agent/measurement_test.cc
          agent/row_difference_test.cc
          agent/stack_reader_test.cc
          agent/write_guard_test.cc
          analysis/case_judge_test.cc
          analysis/chain_test.cc analysis/growth_test.cc
          analysis/history_quality_test.cc
          analysis/measures_test.cc
          analysis/memory_fit_test.cc
          analysis/outcome_test.cc
          analysis/past_rules_test.cc
          analysis/results_test.cc
          analysis/rule_test.cc
          analysis/schedule_test.cc
          analysis/signed_rank_test.cc
          analysis/verdict_quality_test.cc
          base/text_test.cc
          base/versions_test.cc
          controller/archive_test.cc
          controller/github_test.cc
          controller/queue_simulation_test.cc
          controller/queue_test.cc
          controller/store_test.cc
          controller/warnings_test.cc
          controller/worker_faults_test.cc
          provisioning/plan_test.cc
          report/pull_request_comment_test.cc
          report/render_test.cc
          security/addresses_test.cc
          security/machine_load_test.cc
          security/object_store_test.cc
          security/pki_test.cc
          security/secret_mask_test.cc
          security/signature_test.cc
  USES bench_agent bench_controller_github bench_provisioning GTest::gmock_main ${RAPIDCHECK})
target_compile_options(unit-tests PRIVATE -O0)
set_target_properties(unit-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 8)

if(NOT BENCH_SANITIZERS)
  add_subdirectory(fuzz)
endif()
