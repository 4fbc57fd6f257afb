bench_library(bench_client COLD
  SOURCES archive_client.cc backup.cc connection.cc embedded_services.cc enrolment.cc
          fixture_folder.cc fleet_client.cc history_client.cc importer.cc job_secrets.cc
          session.cc verification.cc
  USES bench_backup bench_object_store bench_report)
