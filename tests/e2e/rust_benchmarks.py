"""A crate with one benchmark for each feature of criterion and divan, and what each must give.

The work sleeps for 10 ms, and whatever a framework leaves out of its time sleeps for 300 ms.
"""

WORK = (10, 300)
LONG = "long-" * 24

MANIFEST = """
[package]
name = "small"
version = "0.1.0"
edition = "2021"
[features]
needed = []
asked = []
[profile.bench]
opt-level = 0
[dev-dependencies]
criterion = {criterion}
divan = {divan}
[[bench]]
name = "by-divan"
harness = false
required-features = ["needed"]
"""
CRITERION_TARGET = '[[bench]]\nname = "by_criterion"\nharness = false'

LIBRARY = """
pub fn pause(ms: u64) { std::thread::sleep(std::time::Duration::from_millis(ms)) }
pub fn work() { pause(10) }
pub fn changed() { pause(CHANGED) }
pub fn slow_at_first(ms: u64) {
    static FIRST: std::sync::Once = std::sync::Once::new();
    FIRST.call_once(|| pause(ms));
    work()
}
pub struct SlowDrop;
impl Drop for SlowDrop { fn drop(&mut self) { pause(300) } }
"""

CRITERION = """
use criterion::{measurement::*, *};
use small::*;
use std::time::Duration;

/// It claims exactly that many microseconds, whatever the machine is doing.
fn exactly(b: &mut Bencher, micros: u64) {
    b.iter_custom(|n| { pause(n * 5); Duration::from_micros(n * micros) })
}
fn features(c: &mut Criterion) {
    c.bench_function("changed", |b| b.iter(changed));
    c.bench_function("custom (a+b) [µ]", |b| exactly(b, 1500));
    c.bench_function("batched", |b| {
        b.iter_batched(|| pause(300), |()| work(), BatchSize::PerIteration)
    });
    c.bench_function("slow_at_first", |b| b.iter(|| slow_at_first(3001)));
    c.bench_function("prints", |b| { print!("time: "); exactly(b, 7) });
    c.bench_function("tab\\tbed", |b| exactly(b, 8));
    c.bench_function("twice", |b| exactly(b, 1));
    c.bench_function("zero", |b| exactly(b, 0));
    c.bench_function("made_up", |b| exactly(b, 3_600_000_000));
    #[cfg(feature = "asked")]
    c.bench_function("asked", |b| exactly(b, 9));
    let mut group = c.benchmark_group("group");
    group.throughput(Throughput::Bytes(64)).sampling_mode(SamplingMode::Flat).sample_size(12);
    for size in [10, 100] {
        group.bench_with_input(BenchmarkId::new("input", size), &size, |b, &size| exactly(b, size));
    }
    for size in [3, 4] {
        group.bench_function(BenchmarkId::new("LONG", size), |b| exactly(b, size));
    }
}
fn again(c: &mut Criterion) { c.bench_function("twice", |b| exactly(b, 2)); }

struct Rows;
impl Measurement for Rows {
    type Intermediate = ();
    type Value = f64;
    fn start(&self) {}
    fn end(&self, _: ()) -> f64 { 0.0 }
    fn add(&self, a: &f64, b: &f64) -> f64 { a + b }
    fn zero(&self) -> f64 { 0.0 }
    fn to_f64(&self, value: &f64) -> f64 { *value }
    fn formatter(&self) -> &dyn ValueFormatter { self }
}
impl ValueFormatter for Rows {
    fn scale_values(&self, _: f64, _: &mut [f64]) -> &'static str { "rows read" }
    fn scale_throughputs(&self, _: f64, _: &Throughput, _: &mut [f64]) -> &'static str { "" }
    fn scale_for_machines(&self, _: &mut [f64]) -> &'static str { "rows" }
}
fn counts(c: &mut Criterion<Rows>) {
    c.bench_function("counts", |b| b.iter_custom(|n| { pause(n * 5); 40.0 * n as f64 }));
}

fn brief() -> Criterion {
    let time = Duration::from_millis(50);
    Criterion::default().warm_up_time(time).measurement_time(time).sample_size(10).nresamples(1001)
}
criterion_group!(name = first; config = brief(); targets = features);
criterion_group!(name = second; config = brief(); targets = again);
criterion_group!(name = third; config = brief().with_measurement(Rows); targets = counts);
criterion_main!(first, second, third);
""".replace("LONG", LONG)

CUT = f"group/{LONG}"[:100] + "..."
# In the order in which criterion prints them. A figure is in ms, and a text is part of a refusal.
CRITERION_CASES = {
    "changed": WORK,
    "custom (a+b) [µ]": 1.5,
    "batched": WORK,
    "slow_at_first": WORK,
    "prints": 0.007,
    "tab\\tbed": 0.008,
    "twice": 0.001,
    "zero": "criterion measured zero",
    "made_up": "iter_custom or Measurement gives more time than has passed",
    "asked": 0.009,
    "group/input/10": 0.01,
    "group/input/100": 0.1,
    CUT: 0.003,
    f"{CUT} #2": 0.004,
    "twice #2": 0.002,
    "counts": "Measurement of its own, which gives no time but 40.000 rows read",
}

DIVAN = """
use divan::Bencher;
use small::*;

#[global_allocator]
static ALLOCATOR: divan::AllocProfiler = divan::AllocProfiler::system();
fn main() { divan::main() }

#[divan::bench(args = ["(a+b)", "two  spaces ", "t=9"])]
fn a_args(_: &str) { work() }
#[divan::bench]
fn b_changed() { changed() }
#[divan::bench(types = [u8, Vec<u8>], consts = [4])]
fn c_generic<T, const N: usize>() { work() }
#[divan::bench(min_time = 0.1, skip_ext_time)]
fn d_inputs(bencher: Bencher) { bencher.with_inputs(|| pause(300)).bench_values(|()| work()) }
#[divan::bench]
fn e_drop() -> SlowDrop { work(); SlowDrop }
#[divan::bench(bytes_count = 64usize, items_count = 2usize)]
fn f_counted() -> Vec<u8> { work(); vec![1; 64] }
#[divan::bench]
fn g_prints(bencher: Bencher) { println!("ready"); bencher.bench(|| { println!("go"); work() }) }
#[divan::bench]
fn h_slow_at_first() { slow_at_first(400) }
#[divan::bench(threads = [1, 2])]
fn i_threads() { pause(200) }
#[divan::bench_group(name = "j group", sample_size = 2)]
mod group {
    #[divan::bench(name = "renamed")]
    fn inner() { small::work() }
}
#[divan::bench]
#[ignore]
fn k_ignored() { panic!() }
#[divan::bench]
fn l_empty(_: Bencher) {}
#[divan::bench(args = [1])]
fn z_needs_docker(bencher: Bencher, _: u8) {
    std::env::var("HAS_DOCKER").expect("no docker.sock");
    bencher.bench(work)
}
"""
DIVAN_CASES = {
    "a_args::(a+b)": WORK,
    "a_args::t=9": WORK,
    "a_args::two  spaces ": WORK,
    "b_changed": WORK,
    "c_generic::Vec<u8>::4": WORK,
    "c_generic::u8::4": WORK,
    "d_inputs": WORK,
    "e_drop": WORK,
    "f_counted": WORK,
    "g_prints": WORK,
    "h_slow_at_first": WORK,
    "i_threads::t=1": (200, 400),
    "i_threads::t=2": (200, 400),
    "j group::renamed": WORK,
    "l_empty": "Check that it calls its Bencher",
    "z_needs_docker": "needs Docker",
}
