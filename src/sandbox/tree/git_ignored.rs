//! Finds the project's git-ignored paths, and the large data among them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::project::{EntryKind, Project, list_ignored_entries};
use crate::syntax::is_mutable;

/// Data above this size is linked instead of copied.
const MAX_COPIED_BYTES: u64 = 1 << 20;
/// The minimum size that is counted for a file, so that a directory of many small files counts as large.
const BLOCK_BYTES: u64 = 4096;

pub struct GitIgnored {
    /// The outermost ignored files and directories.
    pub paths: BTreeSet<PathBuf>,
    /// Ignored files and directories that are large and contain no code. Code is always copied, because its imports
    /// resolve relative to its real path.
    pub large_data: HashSet<PathBuf>,
}

impl GitIgnored {
    pub fn find(project: &Project) -> Self {
        let entries = list_ignored_entries(project);
        let get_size = |(path, kind): &(PathBuf, EntryKind)| match kind {
            EntryKind::File if !is_mutable(&path.to_string_lossy()) => {
                Some(path.metadata().ok()?.len().max(BLOCK_BYTES))
            }
            EntryKind::Directory => Some(0),
            _ => None,
        };
        // `None` means code, or a link that may point to code.
        let sizes: Vec<Option<u64>> = entries.par_iter().map(get_size).collect();
        let mut totals: HashMap<&Path, _> = entries.iter().map(|(path, _)| path.as_path()).zip(sizes).collect();
        let mut paths = BTreeSet::new();
        for (path, _) in entries.iter().rev() {
            let size = totals[path.as_path()];
            match path.parent().and_then(|parent| totals.get_mut(parent)) {
                Some(total) => *total = total.zip(size).map(|(total, size)| total + size),
                None => drop(paths.insert(path.clone())),
            }
        }
        let large = totals.into_iter().filter(|(_, size)| size.is_some_and(|size| size > MAX_COPIED_BYTES));
        Self { paths, large_data: large.map(|(path, _)| path.to_owned()).collect() }
    }
}
