//! Process groups as job objects. A job contains a process and its descendants. Windows terminates them when the last
//! handle of the job closes, so also when hotmut is killed.

use std::collections::HashMap;
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::null;
use std::sync::{Arc, Mutex};

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::{JobObjects::*, Threading::*};

use super::ffi::{check_result, to_owned_handle};
use crate::parallel::lock;

const TERMINATION_TIMEOUT_MS: u32 = 2000;

#[link(name = "ntdll")]
unsafe extern "system" {
    /// `ResumeThread` needs the handle of the main thread, which `Child` does not expose.
    fn NtResumeProcess(process: HANDLE) -> i32;
}

/// Does nothing, because [`ProcessGroups::adopt`] can assign any process to a job.
pub fn lead_process_group() {}

/// The jobs of one run, by the process ids of their leaders.
#[derive(Clone)]
pub struct ProcessGroups(Arc<Mutex<HashMap<u32, Job>>>);

impl ProcessGroups {
    pub fn new() -> io::Result<Self> {
        Ok(Self(Arc::default()))
    }

    /// The process is suspended until it is in its job, so all of its children are too. It does not receive Ctrl-C.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let mut child = command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP).spawn()?;
        let job = Job::new(child.id()).inspect_err(|_| drop(child.kill()))?;
        // SAFETY: the handle of `child` is open.
        let status = unsafe { NtResumeProcess(child.as_raw_handle()) };
        (status >= 0).ok_or_else(|| io::Error::other(format!("NtResumeProcess failed with status {status:#x}")))?;
        lock(&self.0).insert(child.id(), job);
        Ok(child)
    }

    /// A failure is ignored: the process has exited, or is terminated with the job of its parent.
    pub fn adopt(&self, leader_id: u32) {
        lock(&self.0).extend(Job::new(leader_id).map(|job| (leader_id, job)));
    }

    pub fn kill(&self, leader_id: u32) {
        // Dropping a job blocks, so the lock is released first.
        let job = lock(&self.0).remove(&leader_id);
        drop(job);
    }
}

struct Job {
    handle: OwnedHandle,
    leader: OwnedHandle,
}

impl Job {
    fn new(leader_id: u32) -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        let access = PROCESS_SET_QUOTA | PROCESS_TERMINATE | PROCESS_SYNCHRONIZE;
        // SAFETY: the handles are new, and `limits` has the type and size that `class` requires.
        unsafe {
            let leader = to_owned_handle(OpenProcess(access, 0, leader_id))?;
            let handle = to_owned_handle(CreateJobObjectW(null(), null()))?;
            check_result(SetInformationJobObject(handle.as_raw_handle(), class, (&raw const limits).cast(), size))?;
            check_result(AssignProcessToJobObject(handle.as_raw_handle(), leader.as_raw_handle()))?;
            Ok(Self { handle, leader })
        }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        // SAFETY: both handles are open.
        unsafe {
            TerminateJobObject(self.handle.as_raw_handle(), 1);
            // The files that the leader has open cannot be removed until it has exited.
            WaitForSingleObject(self.leader.as_raw_handle(), TERMINATION_TIMEOUT_MS);
        }
    }
}
