//! Reads from the store while CPU-heavy tasks fill every thread of the caller's runtime.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{hint, sync::Arc};

use deltalake::logstore::IORuntime;
use tokio::{runtime::Handle, task};

use crate::outcome::{percentile, Outcome};
use crate::{
    clock::Clock, compat, error::Result, fixtures, storage, storage_options, workspace::Workspace,
};

/// As long as a task of a heavy query may keep its thread.
const BURST: Duration = Duration::from_millis(20);

/// Keeps the runtime busy until it is dropped.
struct Load(Arc<AtomicBool>);

impl Load {
    fn start() -> Self {
        let is_on = Arc::new(AtomicBool::new(true));
        for _ in 0..Handle::current().metrics().num_workers() {
            let is_on = is_on.clone();
            task::spawn(async move {
                while is_on.load(Relaxed) {
                    let start = Instant::now();
                    while start.elapsed() < BURST && is_on.load(Relaxed) {
                        hint::spin_loop();
                    }
                    task::yield_now().await;
                }
            });
        }
        Self(is_on)
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.0.store(false, Relaxed);
    }
}

pub async fn read(workspace: &Workspace, has_io_runtime: bool) -> Result<Outcome> {
    let location = workspace.fixture(fixtures::NARROW_SALES);
    let mut names = storage::names(&location).await?;
    names.retain(|name| name.ends_with(".parquet"));
    // With retries, a timeout would show only as slowness.
    let mut options = storage_options::from_environment();
    options.extend([("timeout", "1s"), ("max_retries", "0")].map(|(k, v)| (k.into(), v.into())));
    let mut builder = compat::builder(&location)?.with_storage_options(options);
    if has_io_runtime {
        builder = builder.with_io_runtime(IORuntime::default());
    }
    let store = builder.build()?.object_store();
    let (mut latencies, mut timeouts) = (Vec::new(), 0);

    let clock = Clock::start()?;
    let load = Load::start();
    for name in &names {
        let (path, start) = (deltalake::Path::parse(name)?, Instant::now());
        let read = async {
            store
                .get_opts(&path, Default::default())
                .await?
                .bytes()
                .await
        };
        match read.await {
            Err(_) if start.elapsed() >= Duration::from_secs(1) => timeouts += 1,
            other => drop(other?),
        }
        latencies.push(start.elapsed());
    }
    drop(load);
    Ok(Outcome {
        elapsed: clock.stop()?,
        metrics: [("operations", names.len() as u64), ("timeouts", timeouts)].into(),
        measures: [
            ("p50_ms", percentile(&mut latencies, 50)),
            ("p99_ms", percentile(&mut latencies, 99)),
        ]
        .into(),
        facts: vec![format!("files={}", names.len())],
        ..Outcome::default()
    })
}
