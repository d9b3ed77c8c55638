//! The system calls that change the file system, and how to read the paths from their arguments.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::*;

use crate::platform::access::{Access, Operation, Operation::*};
use Decoder::{Attributes, Bind, Open, OpenHow, Paths};
use Target::{At, Descriptor, Plain};

pub const WRITING_OPEN_FLAGS: c_int = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;

// These numbers are the same on every architecture.
const SYS_FCHMODAT2: c_long = 452;
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
const SYS_FILE_SETATTR: c_long = 469;
/// `libc` does not define it for aarch64 on every C library.
const SYS_RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

/// The argument that names a file, by its index.
#[derive(Clone, Copy)]
pub enum Target {
    /// A path that is relative to the working directory.
    Plain(usize),
    /// A directory descriptor, followed by a path that is relative to it.
    At(usize),
    Descriptor(usize),
}

pub enum Decoder {
    Paths(&'static [(Target, Operation)]),
    /// The file to open, and the index of the argument with the flags.
    Open(Target, usize),
    /// `openat2`, whose flags are in a structure.
    OpenHow,
    /// A change of attributes at `At(0)`, with `AT_SYMLINK_NOFOLLOW` in the argument at this index.
    Attributes(usize),
    Bind,
}

const SYSTEM_CALLS: &[(c_long, Decoder)] = &[
    (SYS_openat, Open(At(0), 2)),
    (SYS_openat2, OpenHow),
    (SYS_mkdirat, Paths(&[(At(0), Create)])),
    (SYS_mknodat, Paths(&[(At(0), Create)])),
    (SYS_symlinkat, Paths(&[(At(1), Create)])),
    (SYS_linkat, Paths(&[(At(0), ModifyEntry), (At(2), Create)])),
    (SYS_unlinkat, Paths(&[(At(0), Remove)])),
    (SYS_RENAMEAT, Paths(&[(At(0), Remove), (At(2), Replace)])),
    (SYS_renameat2, Paths(&[(At(0), Remove), (At(2), Replace)])),
    (SYS_truncate, Paths(&[(Plain(0), Modify)])),
    (SYS_fchmod, Paths(&[(Descriptor(0), Modify)])),
    (SYS_fchmodat, Paths(&[(At(0), Modify)])),
    (SYS_FCHMODAT2, Attributes(3)),
    (SYS_fchown, Paths(&[(Descriptor(0), Modify)])),
    (SYS_fchownat, Attributes(4)),
    (SYS_utimensat, Attributes(3)),
    (SYS_setxattr, Paths(&[(Plain(0), Modify)])),
    (SYS_lsetxattr, Paths(&[(Plain(0), ModifyEntry)])),
    (SYS_fsetxattr, Paths(&[(Descriptor(0), Modify)])),
    (SYS_SETXATTRAT, Attributes(2)),
    (SYS_removexattr, Paths(&[(Plain(0), Modify)])),
    (SYS_lremovexattr, Paths(&[(Plain(0), ModifyEntry)])),
    (SYS_fremovexattr, Paths(&[(Descriptor(0), Modify)])),
    (SYS_REMOVEXATTRAT, Attributes(2)),
    (SYS_FILE_SETATTR, Attributes(4)),
    (SYS_bind, Bind),
];

/// Newer architectures have only the `*at` forms of these calls.
#[cfg(not(target_arch = "x86_64"))]
const LEGACY_SYSTEM_CALLS: &[(c_long, Decoder)] = &[];
#[cfg(target_arch = "x86_64")]
const LEGACY_SYSTEM_CALLS: &[(c_long, Decoder)] = &[
    (SYS_open, Open(Plain(0), 1)),
    (SYS_creat, Paths(&[(Plain(0), Write)])),
    (SYS_mkdir, Paths(&[(Plain(0), Create)])),
    (SYS_mknod, Paths(&[(Plain(0), Create)])),
    (SYS_symlink, Paths(&[(Plain(1), Create)])),
    (SYS_link, Paths(&[(Plain(0), ModifyEntry), (Plain(1), Create)])),
    (SYS_unlink, Paths(&[(Plain(0), Remove)])),
    (SYS_rmdir, Paths(&[(Plain(0), Remove)])),
    (SYS_rename, Paths(&[(Plain(0), Remove), (Plain(1), Replace)])),
    (SYS_chmod, Paths(&[(Plain(0), Modify)])),
    (SYS_chown, Paths(&[(Plain(0), Modify)])),
    (SYS_lchown, Paths(&[(Plain(0), ModifyEntry)])),
    (SYS_utime, Paths(&[(Plain(0), Modify)])),
    (SYS_utimes, Paths(&[(Plain(0), Modify)])),
    (SYS_futimesat, Paths(&[(At(0), Modify)])),
];

pub fn list_system_calls() -> impl Iterator<Item = &'static (c_long, Decoder)> {
    SYSTEM_CALLS.iter().chain(LEGACY_SYSTEM_CALLS)
}

/// The accesses of a suspended system call. An access whose arguments cannot be read is omitted: either the kernel
/// fails the call, or the process forbids inspection and only Landlock applies to it.
pub fn decode_accesses(thread_id: u32, call: &seccomp_data) -> Vec<Access> {
    let caller = Caller { thread_id, arguments: call.args };
    let decode = |target, operation| Some(Access { path: caller.read_target(target)?, operation });
    let Some((_, decoder)) = list_system_calls().find(|(number, _)| *number == c_long::from(call.nr)) else {
        return Vec::new();
    };
    let access = match *decoder {
        Paths(targets) => return targets.iter().filter_map(|&(target, operation)| decode(target, operation)).collect(),
        Open(target, flags_index) => decode(target, classify_open(call.args[flags_index] as c_int)),
        OpenHow => {
            let flags = caller.read_memory(call.args[2], 4).try_into().map(c_int::from_ne_bytes);
            flags.ok().and_then(|flags| decode(At(0), classify_open(flags)))
        }
        Attributes(flags_index) if call.args[flags_index] as c_int & AT_SYMLINK_NOFOLLOW != 0 => {
            decode(At(0), ModifyEntry)
        }
        Attributes(_) => decode(At(0), Modify),
        Bind => caller.decode_bind(),
    };
    Vec::from_iter(access)
}

fn classify_open(flags: c_int) -> Operation {
    match flags {
        // A file from `O_TMPFILE` has no name until it is linked.
        _ if flags & WRITING_OPEN_FLAGS == 0 || flags & O_TMPFILE == O_TMPFILE => Read,
        _ if flags & O_CREAT == 0 => Modify,
        _ if flags & O_EXCL == 0 => Write,
        _ => Create,
    }
}

struct Caller {
    thread_id: u32,
    arguments: [u64; 6],
}

impl Caller {
    /// Returns fewer than `length` bytes if the mapping ends earlier.
    fn read_memory(&self, address: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        let local = iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let remote = iovec { iov_base: address as *mut c_void, iov_len: length };
        // SAFETY: `local` describes `bytes`, and the kernel validates `remote`.
        let byte_count = unsafe { process_vm_readv(self.thread_id as pid_t, &local, 1, &remote, 1, 0) };
        bytes.truncate(byte_count.max(0) as usize);
        bytes
    }

    fn read_path(&self, address: u64) -> Option<PathBuf> {
        // `utimensat` takes a null pointer for the descriptor itself.
        let bytes = if address == 0 { vec![0] } else { self.read_memory(address, PATH_MAX as usize) };
        Some(OsStr::from_bytes(&bytes[..memchr::memchr(0, &bytes)?]).into())
    }

    fn resolve_path(&self, descriptor: c_int, path: &Path) -> Option<PathBuf> {
        if path.is_absolute() {
            return Some(path.to_owned());
        }
        let name = if descriptor == AT_FDCWD { "cwd".to_owned() } else { format!("fd/{descriptor}") };
        // The link of a pipe or a socket is not an absolute path.
        let base = fs::read_link(format!("/proc/{}/{name}", self.thread_id)).ok().filter(|base| base.is_absolute())?;
        Some(if path.is_empty() { base } else { base.join(path) })
    }

    fn read_target(&self, target: Target) -> Option<PathBuf> {
        let arguments = self.arguments;
        match target {
            Plain(index) => {
                self.resolve_path(AT_FDCWD, &self.read_path(arguments[index]).filter(|path| !path.is_empty())?)
            }
            At(index) => self.resolve_path(arguments[index] as c_int, &self.read_path(arguments[index + 1])?),
            Descriptor(index) => self.resolve_path(arguments[index] as c_int, Path::new("")),
        }
    }

    fn decode_bind(&self) -> Option<Access> {
        let address = self.read_memory(self.arguments[1], (self.arguments[2] as usize).min(size_of::<sockaddr_un>()));
        let (family, rest) = address.split_first_chunk()?;
        match c_int::from(u16::from_ne_bytes(*family)) {
            AF_INET | AF_INET6 if !rest.starts_with(&[0, 0]) => {
                Some(Access { operation: BindPort, path: PathBuf::new() })
            }
            AF_UNIX => {
                // An abstract address starts with a zero byte, and creates no file.
                let name = rest.split(|&byte| byte == 0).next().filter(|name| !name.is_empty())?;
                Some(Access { operation: Create, path: self.resolve_path(AT_FDCWD, OsStr::from_bytes(name).as_ref())? })
            }
            _ => None,
        }
    }
}
