//! The seccomp filter that suspends writing system calls, and the loop that answers its notifications.

use std::io;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter};

use super::system_calls::{Decoder, WRITING_OPEN_FLAGS, decode_accesses, list_system_calls};
use crate::platform::access::AccessHandler;

/// `AUDIT_ARCH_X86_64` or `AUDIT_ARCH_AARCH64`.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };
/// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`: the caller and the listener switch on one CPU instead of waking another.
const SYNCHRONOUS_WAKE_UP: libc::c_ulong = 1;

fn build_filter(reports_reads: bool) -> Vec<sock_filter> {
    let build_statement = |code: u32, k: u32| sock_filter { code: code as u16, jt: 0, jf: 0, k };
    let load = |offset: usize| build_statement(BPF_LD | BPF_W | BPF_ABS, offset as u32);
    let skip_unless = |test, k, count| sock_filter { jf: count, ..build_statement(BPF_JMP | test | BPF_K, k) };
    let [allow, notify, reject] =
        [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32]
            .map(|action| build_statement(BPF_RET | BPF_K, action));
    let mut filter = vec![
        load(offset_of!(seccomp_data, arch)),
        sock_filter { jt: 1, ..skip_unless(BPF_JEQ, ARCHITECTURE, 0) },
        allow,
        load(offset_of!(seccomp_data, nr)),
        // io_uring would bypass the filter. On `ENOSYS`, its users fall back to ordinary system calls.
        skip_unless(BPF_JEQ, libc::SYS_io_uring_setup as u32, 1),
        reject,
    ];
    for (number, decoder) in list_system_calls() {
        let body = match decoder {
            Decoder::Open(_, flags_index) if !reports_reads => vec![
                load(offset_of!(seccomp_data, args) + 8 * flags_index),
                skip_unless(BPF_JSET, WRITING_OPEN_FLAGS as u32, 1),
                notify,
                allow,
            ],
            _ => vec![notify],
        };
        filter.push(skip_unless(BPF_JEQ, *number as u32, body.len() as u8));
        filter.extend(body);
    }
    filter.push(allow);
    filter
}

fn check_result(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Installs the filter on the calling thread, and returns its listener.
pub fn install_filter(reports_reads: bool) -> io::Result<OwnedFd> {
    let mut filter = build_filter(reports_reads);
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // Without `SPEC_ALLOW`, kernels before 5.16 slow the process down with a mitigation that it does not need.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: `program` points to `filter`, which outlives the call, and the returned descriptor has no other owner.
    unsafe {
        check_result(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0).into())?;
        let listener = check_result(libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program))?;
        // This is an optimization, which kernels before 6.6 reject.
        libc::ioctl(listener as i32, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNCHRONOUS_WAKE_UP);
        Ok(OwnedFd::from_raw_fd(listener as i32))
    }
}

/// Returns when the last process with the filter exits. Once `listener` is closed, every filtered system call fails.
pub fn serve_notifications(listener: &OwnedFd, handler: &AccessHandler) {
    loop {
        match answer_notification(listener, handler) {
            Ok(true) => {}
            // The calling thread, or this one, was interrupted by a signal.
            Err(error) if matches!(error.raw_os_error(), Some(libc::ENOENT | libc::EINTR)) => {}
            _ => return,
        }
    }
}

/// Returns `false` if no further notification can arrive.
fn answer_notification(listener: &OwnedFd, handler: &AccessHandler) -> io::Result<bool> {
    let mut readiness = libc::pollfd { fd: listener.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: `readiness` is one initialized `pollfd`.
    check_result(unsafe { libc::poll(&mut readiness, 1, -1) }.into())?;
    if readiness.revents & libc::POLLIN == 0 {
        return Ok(readiness.revents & libc::POLLHUP == 0);
    }
    // SAFETY: `seccomp_notif` contains only integers, and is the type that the call fills. It must be zeroed.
    let request = unsafe {
        let mut request: libc::seccomp_notif = std::mem::zeroed();
        check_result(libc::ioctl(readiness.fd, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut request).into())?;
        request
    };
    // Every path is passed to the handler, so that one denial does not hide another.
    let accesses = decode_accesses(request.pid, &request.data);
    let is_allowed = accesses.iter().filter(|access| !handler(request.pid, access)).count() == 0;
    let (error, flags) =
        if is_allowed { (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32) } else { (-libc::EACCES, 0) };
    let mut response = libc::seccomp_notif_resp { id: request.id, val: 0, error, flags };
    // SAFETY: `response` has the type that the call reads.
    check_result(unsafe { libc::ioctl(readiness.fd, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) }.into())?;
    Ok(true)
}
