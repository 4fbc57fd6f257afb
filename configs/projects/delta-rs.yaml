# The default project. docs/projects.md explains each key.
name: delta-rs
repository: https://github.com/delta-io/delta-rs.git
# Both harnesses have a link to it, which the snapshot of their `files` follows.
catalog: ../../harness/cases.jsonl
needs:
  pip:
    check: /usr/bin/python3 -m pip --version
    mend: "pypi: refs need it. Run: sudo apt-get install python3-pip"
  rust:
    check: cargo --version
    mend: "git and crate: refs need it. Use rustup, or run: sudo apt-get install cargo-web"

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
    files: ../../harness/python
    resolve: /usr/bin/python3 "$BENCH_FILES/pip_steps.py" resolve
    fetch: /usr/bin/python3 "$BENCH_FILES/pip_steps.py" fetch
    build: /usr/bin/python3 "$BENCH_FILES/pip_steps.py" build
    harness: PYTHONPATH="$BENCH_OUT" /usr/bin/python3 -S -m delta_harness
