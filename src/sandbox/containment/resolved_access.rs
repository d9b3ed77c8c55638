//! Determines the entry that an intercepted access would change.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::platform::{self, Access, Operation};

/// The maximum number of symbolic links that Linux follows in one path.
const MAX_LINK_DEPTH: usize = 40;

/// An access whose path has been resolved against the file system.
pub struct ResolvedAccess {
    pub operation: Operation,
    pub path: PathBuf,
    /// `None` if there is no entry at `path`.
    pub existing_type: Option<fs::FileType>,
}

impl ResolvedAccess {
    /// `None` if the access cannot change a file, because the kernel fails it or its target is a device.
    pub fn resolve(access: &Access, caller_id: u32) -> Option<Self> {
        let Access { operation, path } = access;
        if matches!(operation, Operation::BindPort | Operation::Unobserved) {
            return Some(Self { operation: *operation, path: PathBuf::new(), existing_type: None });
        }
        let requested = replace_process_alias(path, caller_id);
        let path = resolve_links(&requested, operation.follows_links(), MAX_LINK_DEPTH)?;
        let existing_type = path.symlink_metadata().ok().map(|metadata| metadata.file_type());
        // The link of a descriptor can point to a pipe or to a deleted file, which have no path.
        let is_unnamed = || requested.starts_with("/proc") && existing_type.is_none() && requested.exists();
        if path.starts_with("/proc") || is_unnamed() {
            return None;
        }
        let has_effect = match (operation, existing_type) {
            (Operation::Write | Operation::Modify, Some(file_type)) => !platform::is_character_device(file_type),
            (Operation::Create, Some(_)) => false,
            (Operation::Write | Operation::Create | Operation::Replace, None) | (_, Some(_)) => true,
            (_, None) => false,
        };
        has_effect.then_some(Self { operation: *operation, path, existing_type })
    }

    /// Whether the access also fails outside hotmut, for lack of permission.
    pub fn is_forbidden_by_system(&self) -> bool {
        match (self.operation, self.existing_type) {
            (Operation::Modify | Operation::ModifyEntry, _) => false,
            (Operation::Write, Some(_)) => platform::is_write_forbidden(&self.path),
            _ => self.path.parent().is_some_and(platform::is_write_forbidden),
        }
    }
}

/// Rewrites a `path` such as `/proc/self/fd/3/name` so that it refers to the same file in another process.
fn replace_process_alias(path: &Path, caller_id: u32) -> PathBuf {
    let aliases = [
        ("/proc/self", ""),
        ("/proc/thread-self", ""),
        ("/dev/fd", "fd"),
        ("/dev/stdout", "fd/1"),
        ("/dev/stderr", "fd/2"),
    ];
    let replace = |(alias, subpath): (&str, &str)| {
        let mut replaced = Path::new("/proc").join(caller_id.to_string()).join(subpath);
        replaced.extend(path.strip_prefix(alias).ok()?);
        Some(replaced)
    };
    aliases.into_iter().find_map(replace).unwrap_or_else(|| path.to_owned())
}

/// `None` if the parent directory is missing.
fn resolve_links(path: &Path, follows_last_link: bool, remaining_depth: usize) -> Option<PathBuf> {
    let Some(Component::Normal(name)) = path.components().next_back() else { return dunce::canonicalize(path).ok() };
    let parent = dunce::canonicalize(path.parent()?).ok()?;
    match fs::read_link(parent.join(name)) {
        Ok(target) if follows_last_link => resolve_links(&parent.join(target), true, remaining_depth.checked_sub(1)?),
        _ => Some(parent.join(name)),
    }
}
