bench_program(archive-seeder COLD SOURCES main.cc
  USES bench_flags bench_controller_archive bench_controller_queue)
