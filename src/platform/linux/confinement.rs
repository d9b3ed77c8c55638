//! Kernel confinement on Linux.
//!
//! Landlock makes writes outside a set of directories fail. It neither covers `chmod` nor reports a denial, so a
//! seccomp filter also passes each writing system call to a handler before it runs.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{LazyLock, mpsc};
use std::{io, thread};

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, RestrictSelfAttr, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    path_beneath_rules,
};

use super::seccomp;
use crate::platform::access::{Access, Confinement};

/// Whether a [`Confinement::handler`] is supported. It requires Linux 5.5, no outer seccomp listener, and permission
/// to read the memory of child processes.
pub fn can_intercept_system_calls() -> bool {
    static IS_SUPPORTED: LazyLock<bool> = LazyLock::new(|| {
        let handler = Box::new(|_, access: &Access| !access.path.ends_with("zero"));
        let confinement = Confinement { handler: Some(handler), ..Confinement::default() };
        let script = "true >/dev/null && ! true 2>/dev/null >/dev/zero";
        let output = spawn_confined(confinement, || Command::new("/bin/sh").args(["-c", script]).output());
        output.is_ok_and(|output| output.status.success())
    });
    *IS_SUPPORTED
}

/// Makes every later write of this process outside `writable_directories` fail. Before Linux 7.0 that applies only to
/// the calling thread and its descendants. Before 5.19 it has no effect.
pub fn restrict_process(writable_directories: &[PathBuf]) {
    apply_landlock(writable_directories, true);
}

fn apply_landlock(writable_directories: &[PathBuf], applies_to_all_threads: bool) {
    let apply = || -> Result<_, RulesetError> {
        Ruleset::default()
            // ABI 1 would also deny every rename between two writable directories.
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_write(ABI::V2))?
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(AccessFs::Truncate)?
            .create()?
            .add_rules(path_beneath_rules(writable_directories, AccessFs::from_write(ABI::V3)))?
            .add_rules(path_beneath_rules(["/dev", "/proc"], AccessFs::WriteFile | AccessFs::Truncate))?
            .all_threads(applies_to_all_threads)?
            .restrict_self()
    };
    // Without Landlock, the interceptor alone enforces the policy.
    drop(apply());
}

/// Calls `spawn` on a thread that has `confinement`, which the processes that it starts inherit.
///
/// Confining a thread instead of a forked child keeps `posix_spawn`, and leaves the seccomp listener in this process.
pub fn spawn_confined<T: Send>(
    confinement: Confinement,
    spawn: impl FnOnce() -> io::Result<T> + Send,
) -> io::Result<T> {
    let Confinement { handler, reports_reads, writable_directories } = confinement;
    if handler.is_none() && writable_directories.is_none() {
        return spawn();
    }
    let listener_sender = handler.map(|handler| {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || receiver.recv().map(|listener| seccomp::serve_notifications(&listener, &handler)));
        sender
    });
    let confine_and_spawn = move || {
        if let Some(directories) = writable_directories {
            apply_landlock(&directories, false);
        }
        if let Some(sender) = listener_sender {
            sender.send(seccomp::install_filter(reports_reads)?).map_err(io::Error::other)?;
        }
        spawn()
    };
    thread::scope(|scope| scope.spawn(confine_and_spawn).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
