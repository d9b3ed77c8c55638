//! Starts workers and the runner's host process.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;

use super::Launcher;
use crate::engine::EngineError;
use crate::engine::worker::protocol::{Discovery, ProcessRole, Request, SESSION_LIMITS, WorkerMessage};
use crate::error::{Error, Result};
use crate::model::GroupSpec;
use crate::parallel::lock;
use crate::process::{AcceptedStream, Connection, POLL_INTERVAL, Process, ProcessFailure, ProcessMonitor};
use crate::sandbox::WorkerSandbox;

/// A run spot-checks two verdicts in new processes, whose startup would be a large part of a short run.
const SPOT_CHECK_WORKER_COUNT: usize = 2;

impl Launcher<'_> {
    /// Starts the initial processes of a run, makes them load the runner, and stores them in the pool.
    pub fn warm_up(&self) -> Result<()> {
        let (mut first, mut others) = self.start_initial_processes(SPOT_CHECK_WORKER_COUNT)?;
        others.iter_mut().chain([&mut first]).for_each(|connection| connection.send(&Request::Prepare));
        others.iter_mut().chain([&mut first]).try_for_each(|connection| self.receive_reply(connection).map(drop))?;
        (*lock(&self.pool.first_process), *lock(&self.pool.idle_workers)) = (Some(first), others);
        Ok(())
    }

    /// Runs the global setup, and returns the test groups.
    pub fn discover_groups(&mut self) -> Result<Vec<GroupSpec>, EngineError> {
        let others = std::mem::take(&mut *lock(&self.pool.idle_workers));
        let warm = lock(&self.pool.first_process).take_if(|first| first.process.get_exit_status().is_none());
        let (mut first, others) = warm.map_or_else(|| self.start_initial_processes(0), |first| Ok((first, others)))?;
        first.send(&Request::Discover);
        let Discovery { groups, role, env, node_args } = match self.receive_reply(&mut first)? {
            WorkerMessage::Discovered(discovery) => discovery,
            WorkerMessage::Unsupported(reason) => return Err(EngineError::Unsupported(reason)),
            message => return Err(self.create_startup_error(&format!("Unexpected reply: {message:?}")).into()),
        };
        if role != ProcessRole::Worker {
            *lock(&self.host) = Some((first, role));
        } else if node_args.is_empty() {
            lock(&self.pool.idle_workers).extend(others.into_iter().chain([first]));
        }
        self.env.extend(env);
        self.node_args.extend(node_args);
        Ok(groups)
    }

    /// Returns a new worker that can load `group`, with the permissions of `sandbox`.
    pub fn start_worker(&self, group: &GroupSpec, slot_index: usize, sandbox: &WorkerSandbox) -> Result<Connection> {
        let is_private = self.sandbox.is_private();
        if is_private && self.runner.starts_workers && lock(&self.host).is_none() {
            // This host compiles the files of the private sandbox, and runs no global setup.
            let mut host = self.spawn_node(false)?;
            host.send(&Request::Discover);
            self.receive_reply(&mut host)?;
            *lock(&self.host) = Some((host, ProcessRole::Spawner));
        }
        let idle_worker = if is_private { None } else { lock(&self.pool.idle_workers).pop() };
        let has_spawner = matches!(*lock(&self.host), Some((_, ProcessRole::Spawner)));
        let spawn = || if has_spawner { self.spawn_by_host(group) } else { self.spawn_node(false) };
        // Another program may kill the process while it starts, so a failed spawn is retried once.
        let mut worker = idle_worker.map_or_else(|| spawn().or_else(|_| spawn()), Ok)?;
        let (temp_directory, writer_id) = (&sandbox.temp_directory, sandbox.adopt_process(worker.process.pid));
        worker.send(&Request::Start { slot_index, temp_directory, writer_id, limits: SESSION_LIMITS });
        if self.runner.is_plugin {
            worker.set_final_request(serde_json::json!(Request::Finish));
        }
        Ok(worker)
    }

    /// Starts the first process. Unless that one spawns the workers, also starts the others and `extra_count` more.
    fn start_initial_processes(&self, extra_count: usize) -> Result<(Connection, Vec<Connection>)> {
        let count = if self.runner.starts_workers { 1 } else { self.context.options.get_worker_count() + extra_count };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (1..count).map(|_| scope.spawn(|| self.spawn_node(false))).collect();
            Ok((self.spawn_node(true)?, threads.into_iter().filter_map(|thread| thread.join().ok()?.ok()).collect()))
        })
    }

    fn spawn_node(&self, is_first: bool) -> Result<Connection> {
        let spawn_id = self.pool.next_spawn_id.fetch_add(1, Ordering::Relaxed);
        let (worker_key, permissions) = (spawn_id.to_string(), self.sandbox.get_setup_permissions());
        let receiver = self.pool.server.add_waiter(&worker_key, spawn_id);
        let command_line = self.build_worker_command_line(if is_first { "first" } else { "next" });
        let mut command = self.create_command(&self.specify_runner_command(command_line), &permissions);
        command.arg(worker_key);
        let mut process = Process::spawn(&self.pool.process_groups, command, Some(permissions), false)?;
        let accepted = self.wait_for_handshake(&receiver, process.pid, || process.check_exit())?;
        Ok(self.create_connection(process, accepted))
    }

    fn spawn_by_host(&self, group: &GroupSpec) -> Result<Connection> {
        let spawn_id = self.pool.next_spawn_id.fetch_add(1, Ordering::Relaxed);
        let worker_key = &format!("{} {}", self.sandbox.name, group.environment);
        let receiver = self.pool.server.add_waiter(worker_key, spawn_id);
        lock(&self.host).iter_mut().for_each(|(host, _)| host.send(&Request::Spawn { group, worker_key, spawn_id }));
        let check_host_exit = || lock(&self.host).as_mut().and_then(|(host, _)| host.process.check_exit());
        let accepted = self.wait_for_handshake(&receiver, std::process::id(), check_host_exit)?;
        if let Some(exit) = &accepted.handshake.worker_exit {
            return Err(self.create_startup_error(&exit.reason));
        }
        Ok(self.create_connection(Process::adopt(&self.pool.process_groups, accepted.handshake.pid), accepted))
    }

    fn wait_for_handshake(
        &self,
        receiver: &Receiver<AcceptedStream>,
        monitored_pid: u32,
        mut check_exit: impl FnMut() -> Option<ProcessFailure>,
    ) -> Result<AcceptedStream> {
        let mut monitor = self.create_startup_monitor(monitored_pid);
        loop {
            if let Ok(accepted) = receiver.recv_timeout(POLL_INTERVAL) {
                return Ok(accepted);
            }
            if let Some(failure) = monitor.check()?.or_else(&mut check_exit) {
                return Err(self.create_startup_error(&failure.to_string()));
            }
        }
    }

    fn receive_reply(&self, connection: &mut Connection) -> Result<WorkerMessage> {
        match connection.receive(&mut self.create_startup_monitor(connection.process.pid))? {
            Ok(WorkerMessage::Error(error)) => Err(self.create_startup_error(&error)),
            reply => reply.map_err(|failure| self.create_startup_error(&failure.to_string())),
        }
    }

    fn create_connection(&self, process: Process, accepted: AcceptedStream) -> Connection {
        let private_sandbox = self.sandbox.is_private().then(|| Arc::clone(&self.sandbox));
        Connection { process, stream: accepted.stream, private_sandbox }
    }

    fn create_startup_monitor(&self, pid: u32) -> ProcessMonitor<'_> {
        ProcessMonitor::new(pid, self.context.get_baseline_limits(), self.context.stop, false)
    }

    fn create_startup_error(&self, cause: &str) -> Error {
        let cause = self.sanitize(cause);
        Error::Runner(format!("The test runner did not start.\n{cause}"))
    }
}
