//! Reads from the store while long tasks hold every thread of the caller's runtime.

use std::sync::{mpsc, Arc, Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};

use deltalake::logstore::IORuntime;
use serde_json::json;
use tokio::runtime::{Handle, Runtime};
use tokio::task;

use crate::outcome::{percentile, Outcome};
use crate::workspace::Workspace;
use crate::{clock::Clock, compat, error::Result, fixtures, handmade, storage, storage_options};

/// As long as a task of a heavy query may keep its thread.
const BURST: Duration = Duration::from_millis(20);

/// Holds the runtime's threads until it is dropped. Its tasks block and do not compute, since a
/// read would then wait for the kernel's time slices, which is luck and says nothing of delta-rs.
#[derive(Default)]
struct Load {
    is_over: Arc<(Mutex<bool>, Condvar)>,
}

impl Load {
    /// Returns when all its tasks run.
    fn start() -> Result<Self> {
        let load = Self::default();
        let (running, started) = mpsc::channel();
        let threads = Handle::current().metrics().num_workers();
        for _ in 0..threads {
            let (is_over, running) = (load.is_over.clone(), running.clone());
            task::spawn(async move {
                _ = running.send(());
                while hold_thread(&is_over) {
                    task::yield_now().await;
                }
            });
        }
        for _ in 0..threads {
            started.recv()?;
        }
        Ok(load)
    }
}

/// For one burst. Gives whether the load goes on.
fn hold_thread((is_over, changed): &(Mutex<bool>, Condvar)) -> bool {
    is_over.lock().is_ok_and(|is_over| {
        let woken = changed.wait_timeout_while(is_over, BURST, |is_over| !*is_over);
        woken.is_ok_and(|(is_over, _)| !*is_over)
    })
}

impl Drop for Load {
    fn drop(&mut self) {
        let (is_over, changed) = &*self.is_over;
        if let Ok(mut is_over) = is_over.lock() {
            *is_over = true;
        }
        changed.notify_all();
    }
}

/// A table's location, and its files in the order of reading. From disk, a small file comes in the
/// time that a thread takes to wake, so there it is one large file, many times.
async fn files_to_read(workspace: &Workspace) -> Result<(String, Vec<String>)> {
    let (table, rounds) = match storage::is_url(&workspace.fixture("")) {
        true => (fixtures::NARROW_SALES, 1),
        false => (handmade::ROW_GROUPS, 50),
    };
    let location = workspace.fixture(table);
    let mut names = storage::names(&location).await?;
    names.retain(|name| name.ends_with(".parquet"));
    Ok((location, vec![names; rounds].concat()))
}

/// The runtime on which the reads run.
#[derive(Clone, Copy)]
pub enum Runner {
    Shared,
    Dedicated,
    Supplied,
    Configured,
}

impl Runner {
    fn io_runtime(self) -> Result<Option<IORuntime>> {
        static SUPPLIED: OnceLock<Runtime> = OnceLock::new();
        Ok(match self {
            Self::Shared => None,
            Self::Dedicated => Some(IORuntime::default()),
            Self::Supplied => {
                if SUPPLIED.get().is_none() {
                    _ = SUPPLIED.set(Runtime::new()?);
                }
                SUPPLIED.get().map(|it| IORuntime::RT(it.handle().clone()))
            }
            // The type of these settings is private, so they can only be parsed.
            Self::Configured => Some(IORuntime::Config(serde_json::from_value(json!({
                "multi_threaded": true,
                "worker_threads": 2,
                "thread_name": "configured-io",
                "enable_io": true,
                "enable_time": true,
            }))?)),
        })
    }
}

pub async fn read(workspace: &Workspace, runner: Runner) -> Result<Outcome> {
    let (location, names) = files_to_read(workspace).await?;
    // With retries, a timeout would show only as slowness.
    let mut options = storage_options::from_environment();
    options.extend([("timeout", "1s"), ("max_retries", "0")].map(|(k, v)| (k.into(), v.into())));
    let mut builder = compat::builder(&location)?.with_storage_options(options);
    if let Some(runtime) = runner.io_runtime()? {
        builder = builder.with_io_runtime(runtime);
    }
    let store = builder.build()?.object_store();
    let (mut latencies, mut timeouts) = (Vec::new(), 0);
    let load = Load::start()?;

    let clock = Clock::start()?;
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
    let elapsed = clock.stop()?;
    drop(load);
    Ok(Outcome {
        elapsed,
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
