//! Kills a process together with its descendants.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

/// Makes the current process the leader of a new group, which `ProcessGroups::adopt` requires.
pub fn lead_process_group() {
    // SAFETY: `setpgid` has no preconditions.
    unsafe { libc::setpgid(0, 0) };
}

/// The process groups of one run.
#[derive(Clone)]
pub struct ProcessGroups(Arc<Mutex<Watchdog>>);

/// A shell that kills the groups of `leader_ids` when its standard input closes, so even after hotmut gets `SIGKILL`.
struct Watchdog {
    process: Child,
    leader_ids: BTreeSet<u32>,
}

impl ProcessGroups {
    pub fn new() -> io::Result<Self> {
        let script = "while read -r line; do groups=$line; done; for group in $groups; do kill -9 -$group; done";
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        Ok(Self(Arc::new(Mutex::new(Watchdog { process: command.spawn()?, leader_ids: BTreeSet::new() }))))
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(0).spawn().inspect(|child| self.adopt(child.id()))
    }

    pub fn adopt(&self, leader_id: u32) {
        self.update_watchdog(|leader_ids| leader_ids.insert(leader_id));
    }

    pub fn kill(&self, leader_id: u32) {
        // SAFETY: `killpg` has no preconditions.
        unsafe { libc::killpg(leader_id as libc::pid_t, libc::SIGKILL) };
        self.update_watchdog(|leader_ids| leader_ids.remove(&leader_id));
    }

    fn update_watchdog(&self, update: impl FnOnce(&mut BTreeSet<u32>) -> bool) {
        let Watchdog { process, leader_ids } = &mut *crate::parallel::lock(&self.0);
        update(leader_ids);
        let line = leader_ids.iter().map(|id| format!("{id} ")).collect::<String>() + "\n";
        // The watchdog is only a fallback, so the run continues if it has exited.
        let _ = process.stdin.as_mut().map(|stdin| stdin.write_all(line.as_bytes()));
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // `wait` closes the standard input first.
        let _ = self.process.wait();
    }
}
