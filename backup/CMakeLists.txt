bench_library(bench_backup COLD
  SOURCES bucket.cc files.cc sealed_folder.cc
  USES bench_object_store bench_pki)
