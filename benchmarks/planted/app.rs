//! A small program, in which planted_causes.py plants regressions by changing the constants.

use std::{collections::HashMap, hint::black_box, thread};

const DECODE_ROUNDS: u64 = 1;
const INDEX_ROUNDS: u64 = 1;
const SNAPSHOT_COPIES: usize = 1;

trait Index {
    fn rebuild(&self) -> usize;
}

struct Column<T>(Vec<T>);

impl<T: Copy + Eq + std::hash::Hash> Index for Column<T> {
    #[inline(never)]
    fn rebuild(&self) -> usize {
        let keys = || self.0.iter().take(100_000).copied().zip(0..);
        let index = |_| black_box(keys().collect::<HashMap<T, u32>>()).len();
        (0..INDEX_ROUNDS).map(index).sum()
    }
}

#[inline(never)]
fn generate() -> Vec<u64> {
    let step = |state: u64, _| black_box(state.wrapping_mul(31).wrapping_add(7));
    (0..4_000_000).map(|i| (0..12).fold(i, step)).collect()
}

#[inline(never)]
fn decode<F: Fn(u64) -> u64>(values: &[u64], convert: F) -> u64 {
    let all = (0..DECODE_ROUNDS).flat_map(|_| values);
    all.fold(0, |sum, value| black_box(convert(sum ^ value)))
}

#[inline(never)]
fn snapshot(values: &[u64]) -> Vec<Vec<u64>> {
    black_box(vec![values[..500_000].to_vec(); SNAPSHOT_COPIES])
}

fn main() {
    let column = Column(generate());
    let decoded = thread::scope(|scope| {
        let worker = scope.spawn(|| black_box(decode(&column.0, |value| value.rotate_left(5))));
        worker.join().is_ok()
    });
    let copies = snapshot(&column.0);
    println!("{decoded} {} {}", column.rebuild(), copies.len());
}
