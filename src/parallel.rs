//! Helpers for work on several threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::Result;

/// Ignores poisoning, because the panic that caused it already ends the run.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Passes each of `items` to the next idle worker, and stops at the first error. The results are in item order.
pub fn map_in_parallel<W: Send, I: Sync, T: Send>(
    workers: &mut [W],
    items: &[I],
    process: impl Fn(&mut W, &I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let (next_index, results) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        for worker in workers.iter_mut().take(items.len()) {
            scope.spawn(|| {
                while let index = next_index.fetch_add(1, Ordering::Relaxed)
                    && let Some(item) = items.get(index)
                {
                    let result = process(worker, item);
                    if result.is_err() {
                        next_index.store(items.len(), Ordering::Relaxed);
                    }
                    lock(&results).push((index, result));
                }
            });
        }
    });
    let mut results = std::mem::take(&mut *lock(&results));
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
