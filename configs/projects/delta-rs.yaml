# The default project. docs/projects.md explains each key.
name: delta-rs
repository: https://github.com/delta-io/delta-rs.git
release_tags: [python-v*, rust-v*]
# Both harnesses have a link to it, which the snapshot of their `files` follows.
catalog: ../../harness/cases.jsonl
needs:
  python:
    check: /usr/bin/python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'
    mend: "/usr/bin/python3 must be 3.11 or later, as it is from Debian 12 and Ubuntu 24.04 on."
  pip:
    check: /usr/bin/python3 -m pip --version
    mend: "pypi: refs need it. Run: sudo apt-get install python3-pip"
  rust:
    check: cargo --version
    mend: "git and crate: refs need it. Use rustup, or run: sudo apt-get install cargo-web"
  make:
    check: make --version
    mend: >-
      --python and delta-rs-published need it, to build jemalloc. Run: sudo apt-get install make

git_dependencies:
  allow:
    - https://github.com/buoyant-data/delta-kernel-rs
    - https://github.com/delta-io/delta-kernel-rs
  manifests: [Cargo.toml, crates/core/Cargo.toml, python/Cargo.toml]
  list: /usr/bin/python3 -B "$BENCH_FILES/git_sources.py"

inputs: [Cargo.toml, crates/*/Cargo.toml, crates/*/src]
optional_inputs: [Cargo.lock, crates/*/build.rs]
files: &rust_files ../../harness/rust
toolchain: &rust_toolchain '"$BENCH_FILES/toolchain"'
fetch: &rust_fetch /usr/bin/python3 -B "$BENCH_FILES/cargo_steps.py" fetch
build: &rust_build /usr/bin/python3 -B "$BENCH_FILES/cargo_steps.py" build
harness: &rust_harness '"$BENCH_OUT/delta-bench-harness"'

releases:
  crate:
    files: *rust_files
    toolchain: *rust_toolchain
    resolve: /usr/bin/python3 -B "$BENCH_FILES/cargo_steps.py" resolve
    fetch: *rust_fetch
    build: *rust_build
    harness: *rust_harness
  pypi:
    tag_prefix: python-v
    files: &python_files ../../harness/python
    resolve: /usr/bin/python3 "$BENCH_FILES/pip_steps.py" resolve
    fetch: '"$BENCH_PYTHON" "$BENCH_FILES/pip_steps.py" fetch'
    build: &python_build '"$BENCH_PYTHON" "$BENCH_FILES/pip_steps.py" build'
    harness: &python_harness >-
      PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}${BENCH_ADDED:+$BENCH_ADDED/site:}$BENCH_OUT"
      "$BENCH_PYTHON" -S -m delta_harness
  wheel:
    is_file: true
    files: *python_files
    fetch: '"$BENCH_PYTHON" "$BENCH_FILES/pip_steps.py" fetch-for-file'
    build: *python_build
    harness: *python_harness

python:
  paths: [python/src, python/deltalake, python/Cargo.toml, python/pyproject.toml]
  inputs: [Cargo.toml, crates/*/Cargo.toml, crates/*/src, python/src, python/deltalake, python/*.toml]
  optional_inputs: [Cargo.lock, crates/*/build.rs, python/build.rs, .cargo, rust-toolchain*]
  releases: [pypi, wheel]
  files: *python_files
  toolchain: *rust_toolchain
  fetch: '"$BENCH_PYTHON" "$BENCH_FILES/pip_steps.py" fetch-for-commit'
  build: '"$BENCH_PYTHON" "$BENCH_FILES/pip_steps.py" build-commit'
  harness: *python_harness

benchmarks:
  # Apart from the harness, so that no other job has to install these two.
  dataframes:
    script: ../../harness/dataframes.py
    with: [pandas, polars]
  # delta-rs's own. Its `merge` and `tpcds` targets need TPC-DS data, which a user must --mount.
  upstream_python:
    pytest: python/tests/test_benchmark.py
    with: [azure-storage-blob, numpy, pytest-xdist, "testcontainers[minio]"]
  upstream_json_parsing:
    cargo_bench: json_parsing
  upstream_smoke:
    cargo_bench: smoke
  upstream_vacuum:
    cargo_bench: vacuum
    # The table goes where the target looks for it, at a tenth of its usual size. `cargo run` would
    # choose other features than `cargo bench`, and so compile DataFusion a second time.
    build: >-
      test ! -e crates/benchmarks/benches/vacuum.rs || {
      cargo bench --no-run --package=delta-benchmarks --bench=vacuum &&
      "$CARGO_TARGET_DIR/release/delta-benchmarks" generate-vacuum-fixture
      --out=crates/benchmarks/data/vacuum_bench/d30_g500 --days=15 --groups=100; }
