# delta-rs, built as its published wheels are: with one codegen unit, fat LTO and jemalloc. That takes
# far longer. It is a project of its own, so that its history is too. See docs/workloads.md.
name: delta-rs-published
extends: delta-rs
fetch: &rust_fetch /usr/bin/python3 -B "$BENCH_FILES/cargo_steps.py" fetch --as-published
build: &rust_build /usr/bin/python3 -B "$BENCH_FILES/cargo_steps.py" build --as-published
releases:
  crate: {fetch: *rust_fetch, build: *rust_build}
python:
  build: /usr/bin/python3 "$BENCH_FILES/pip_steps.py" build-commit --as-published
