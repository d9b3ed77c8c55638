//! Stubs of the functions in `linux/`, for systems that have neither kernel confinement nor `/proc`.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use super::access::Confinement;

pub fn can_intercept_system_calls() -> bool {
    false
}

pub fn restrict_process(_writable_directories: &[PathBuf]) {}

pub fn spawn_confined<T: Send>(_: Confinement, spawn: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    spawn()
}

pub fn list_process_groups(_thread_id: u32) -> impl Iterator<Item = u32> {
    std::iter::empty()
}

pub fn get_run_queue_wait(_process_id: u32) -> Duration {
    Duration::ZERO
}

pub fn get_ephemeral_port_usage(_threshold: f64) -> f64 {
    0.0
}
