bench_library(bench_backup COLD
  SOURCES bucket.cc catalog.cc files.cc index.cc sealed_folder.cc
  USES bench_object_store bench_pki)
