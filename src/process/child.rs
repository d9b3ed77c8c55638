//! A child process and its captured output.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::ProcessFailure;
use crate::error::{Error, Result};
use crate::parallel::lock;
use crate::platform::ProcessGroups;
use crate::sandbox::SpawnPermissions;

const MAX_OUTPUT_BYTES: usize = 100_000;
/// The length of the output that a failure message quotes.
const MAX_QUOTED_BYTES: usize = 4_000;
const EXIT_TIMEOUT: Duration = Duration::from_millis(200);

#[derive(Default)]
struct Output {
    tail: Vec<u8>,
    has_tap_failure: bool,
}

/// Dropping it kills the process and its descendants.
pub struct Process {
    pub pid: u32,
    /// `None` for a process that a host has spawned.
    child: Option<Child>,
    output: Arc<Mutex<Output>>,
    groups: ProcessGroups,
    pub(super) before_kill: Option<Box<dyn FnOnce() + Send>>,
}

impl Process {
    /// Standard error is always captured. Without `permissions`, the process may write anywhere.
    pub fn spawn(
        groups: &ProcessGroups,
        mut command: Command,
        permissions: Option<SpawnPermissions>,
        captures_stdout: bool,
    ) -> Result<Self> {
        let program = command.get_program().display().to_string();
        let to_error = |cause| Error::Runner(format!("Cannot start {program}: {cause}."));
        let (reader, writer) = std::io::pipe().map_err(to_error)?;
        let stdout = if captures_stdout { writer.try_clone().map_err(to_error)?.into() } else { Stdio::null() };
        let spawn = || groups.spawn(command.stdin(Stdio::null()).stdout(stdout).stderr(writer));
        let child = if let Some(permissions) = permissions { permissions.spawn(spawn) } else { spawn() };
        let (child, output) = (child.map_err(to_error)?, Arc::<Mutex<Output>>::default());
        let sink = Arc::clone(&output);
        std::thread::spawn(move || capture_output(reader, &sink));
        Ok(Self { pid: child.id(), child: Some(child), output, groups: groups.clone(), before_kill: None })
    }

    pub fn adopt(groups: &ProcessGroups, pid: u32) -> Self {
        groups.adopt(pid);
        Self { pid, child: None, output: Arc::default(), groups: groups.clone(), before_kill: None }
    }

    pub fn get_exit_status(&mut self) -> Option<ExitStatus> {
        self.child.as_mut()?.try_wait().ok()?
    }

    /// Returns the failure if the process has exited.
    pub fn check_exit(&mut self) -> Option<ProcessFailure> {
        self.get_exit_status().map(|_| self.wait_for_exit())
    }

    /// Describes a process that has exited or is about to.
    pub fn wait_for_exit(&mut self) -> ProcessFailure {
        let start_time = Instant::now();
        while self.child.is_some() && self.get_exit_status().is_none() && start_time.elapsed() < EXIT_TIMEOUT {
            std::thread::sleep(Duration::from_millis(1));
        }
        ProcessFailure::Exited(self.get_exit_status().and_then(|status| status.code()), self.kill_and_quote_output())
    }

    /// Kills the process, and returns the end of its output.
    pub fn kill_and_quote_output(&mut self) -> String {
        self.groups.kill(self.pid);
        let start_time = Instant::now();
        // The reader drops its reference when the pipe is closed, which a process outside the group can prevent.
        while Arc::strong_count(&self.output) > 1 && start_time.elapsed() < EXIT_TIMEOUT {
            std::thread::sleep(Duration::from_micros(200));
        }
        let tail = &lock(&self.output).tail;
        strip_colors(&tail[tail.len().saturating_sub(MAX_QUOTED_BYTES)..]).trim().to_owned()
    }

    pub fn get_output(&self) -> String {
        strip_colors(&lock(&self.output).tail)
    }

    pub fn has_tap_failure(&self) -> bool {
        lock(&self.output).has_tap_failure
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.before_kill.take().into_iter().for_each(|callback| callback());
        self.groups.kill(self.pid);
        if let Some(mut child) = self.child.take() {
            // The kernel frees a large heap slowly, and nothing needs to wait for that.
            std::thread::spawn(move || child.wait());
        }
    }
}

fn strip_colors(output: &[u8]) -> String {
    anstream::adapter::strip_str(&String::from_utf8_lossy(output)).to_string()
}

fn capture_output(pipe: impl Read, output: &Mutex<Output>) {
    let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
    while pipe.by_ref().take(1 << 16).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        let mut output = lock(output);
        output.has_tap_failure |= line.starts_with(b"Bail out!")
            || (line.starts_with(b"not ok") && !String::from_utf8_lossy(&line).to_uppercase().contains("# TODO"));
        output.tail.append(&mut line);
        if output.tail.len() > 2 * MAX_OUTPUT_BYTES {
            let excess = output.tail.len() - MAX_OUTPUT_BYTES;
            output.tail.drain(..excess);
        }
    }
}

/// Kills every process that has `variable` (`NAME=value`) in its environment, even one that has left its group.
pub fn kill_by_variable(variable: &str) {
    let Ok(mut system) = System::new() else { return };
    let refresh = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, refresh);
    let matching = system.processes().values().filter(|process| process.environ().iter().any(|pair| pair == variable));
    matching.for_each(|process| _ = process.kill());
}
