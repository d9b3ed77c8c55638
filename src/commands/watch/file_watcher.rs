//! Detects the changed files of a project.
//!
//! A notification from the operating system only triggers a scan. The changes are the difference between two scans, so
//! they are independent of how an editor saves, and limited to the files that a run uses.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant, SystemTime};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use rayon::prelude::*;

use crate::config::{Options, find_config_file};
use crate::paths::to_relative_path;
use crate::project::{EntryKind, Project, is_editor_temp_file};
use crate::syntax;

/// A save can take several steps, and "save all" several saves. A scan waits for this long without a notification.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(20);
const MAX_DEBOUNCE_DURATION: Duration = Duration::from_millis(300);
/// Network drives and some containers send no notifications, so the files are also polled.
const MIN_POLL_INTERVAL: Duration = Duration::from_secs(1);
/// The poll interval as a multiple of the duration of a scan.
const POLL_INTERVAL_FACTOR: u32 = 100;
/// FSEvents watches recursively, and supports few watches. inotify needs one for each directory, and limits their number.
const IS_RECURSIVE: bool = cfg!(target_os = "macos");
const IGNORED_DIRECTORIES: [&str; 3] = ["node_modules", ".git", ".hotmut"];

/// The modification time and the size of a file. `None` for a dangling symlink.
type FileVersion = Option<(SystemTime, u64)>;

pub struct FileWatcher {
    directory: PathBuf,
    config_file: Option<String>,
    /// The current and all previous paths of the config file.
    config_paths: BTreeSet<String>,
    /// By their paths relative to `directory`.
    files: BTreeMap<String, FileVersion>,
    directories: BTreeMap<PathBuf, FileVersion>,
    /// The error is the reason why there are no notifications. `None` after `close`.
    notifier: Option<notify::Result<RecommendedWatcher>>,
    scan_sender: SyncSender<()>,
    scan_receiver: Receiver<()>,
    next_poll: Instant,
}

fn get_version(path: &Path) -> FileVersion {
    path.metadata().and_then(|metadata| Ok((metadata.modified()?, metadata.len()))).ok()
}

impl FileWatcher {
    pub fn new(directory: &Path, config_file: Option<String>, options: &Options) -> Self {
        let directory = dunce::canonicalize(directory).unwrap_or_else(|_| directory.to_owned());
        let (scan_sender, scan_receiver) = sync_channel(1);
        let (project_directory, sender) = (directory.clone(), scan_sender.clone());
        let is_relevant = move |path: &PathBuf| {
            let path = to_relative_path(path, &project_directory);
            !is_editor_temp_file(&path) && !path.split('/').any(|name| IGNORED_DIRECTORIES.contains(&name))
        };
        let notifier = Some(notify::recommended_watcher(move |event: notify::Result<notify::Event>| match event {
            Ok(event) if !event.need_rescan() && (event.kind.is_access() || !event.paths.iter().any(&is_relevant)) => {}
            _ => drop(sender.try_send(())),
        }));
        let ((config_paths, files, directories), next_poll) = (Default::default(), Instant::now());
        let mut watcher = Self {
            directory,
            config_file,
            config_paths,
            files,
            directories,
            notifier,
            scan_sender,
            scan_receiver,
            next_poll,
        };
        watcher.scan_changes(options);
        watcher
    }

    /// Whether `path` is a script or the config file. Any other file may be the output of another program.
    pub fn is_urgent(&self, path: &str) -> bool {
        syntax::is_mutable(path) || self.config_paths.contains(path)
    }

    pub fn has_urgent(&self, paths: &BTreeSet<String>) -> bool {
        paths.iter().any(|path| self.is_urgent(path))
    }

    pub fn get_notification_error(&self) -> Option<&notify::Error> {
        self.notifier.as_ref()?.as_ref().err()
    }

    pub fn close(&mut self) {
        self.notifier = None;
    }

    /// Waits up to `timeout` for a notification. Scans if there is one, or if a poll is due.
    pub fn wait_for_changes(&mut self, timeout: Duration, options: &Options) -> BTreeSet<String> {
        if self.scan_receiver.recv_timeout(timeout).is_ok() {
            let start = Instant::now();
            while start.elapsed() < MAX_DEBOUNCE_DURATION && self.scan_receiver.recv_timeout(DEBOUNCE_DELAY).is_ok() {}
        } else if Instant::now() < self.next_poll {
            return BTreeSet::new();
        }
        self.scan_changes(options)
    }

    /// Returns the files that were added, removed or modified since the last scan, except those that `options` ignore.
    pub fn scan_changes(&mut self, options: &Options) -> BTreeSet<String> {
        let start = Instant::now();
        let (mut files, mut directories) = (BTreeMap::new(), BTreeMap::new());
        // The next run fails with the same error, and reports it.
        if let Ok(project) = Project::scan(&self.directory, options, &options.mutate) {
            let list_paths = |kinds: &'static [EntryKind]| {
                project
                    .entries
                    .par_iter()
                    .filter(|(_, kind)| kinds.contains(kind))
                    .map(|(path, _)| project.root.join(path))
            };
            files = list_paths(&[EntryKind::File, EntryKind::Link])
                .map(|path| (project.get_relative_path(&path), get_version(&path)))
                .collect();
            let subdirectories = list_paths(if IS_RECURSIVE { &[] } else { &[EntryKind::Directory] });
            directories =
                subdirectories.chain([project.root.clone()]).map(|path| (path.clone(), get_version(&path))).collect();
        }
        files.retain(|path, _| !is_editor_temp_file(path));
        // `ignorePatterns` may exclude the config file.
        if let Ok(Some(path)) = find_config_file(&self.directory, self.config_file.as_deref()) {
            files.insert(to_relative_path(&path, &self.directory), get_version(&path));
            self.config_paths.insert(to_relative_path(&path, &self.directory));
        }
        self.next_poll = Instant::now() + MIN_POLL_INTERVAL.max(start.elapsed() * POLL_INTERVAL_FACTOR);
        self.watch_directories(directories);
        let previous_files = std::mem::replace(&mut self.files, files);
        let paths = previous_files.keys().chain(self.files.keys());
        paths.filter(|&path| previous_files.get(path) != self.files.get(path)).cloned().collect()
    }

    fn watch_directories(&mut self, directories: BTreeMap<PathBuf, FileVersion>) {
        let Some(Ok(notifier)) = &mut self.notifier else { return };
        let mode = if IS_RECURSIVE { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        // This fails for a deleted directory, whose watch the operating system has already removed.
        for path in self.directories.keys().filter(|&path| !directories.contains_key(path)) {
            drop(notifier.unwatch(path));
        }
        for (path, version) in &directories {
            let previous_version = self.directories.get(path);
            // With another version, it may be a new directory of the same name.
            if previous_version.is_some_and(|previous| IS_RECURSIVE || previous == version) {
                continue;
            }
            match notifier.watch(path, mode) {
                Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                    self.notifier = Some(Err(error));
                    return;
                }
                // Files may have been added to it since the scan.
                _ if previous_version.is_none() => drop(self.scan_sender.try_send(())),
                _ => {}
            }
        }
        self.directories = directories;
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn write_file(directory: &Path, path: &str, text: &str) {
        fs::create_dir_all(directory.join(path).parent().unwrap()).unwrap();
        fs::write(directory.join(path), text).unwrap();
    }

    /// Waits for changes with polling disabled.
    fn wait_for_notification(watcher: &mut FileWatcher) -> Vec<String> {
        for _ in 0..200 {
            watcher.next_poll = Instant::now() + Duration::from_secs(3600);
            let changed = watcher.wait_for_changes(Duration::from_millis(50), &Options::default());
            if !changed.is_empty() {
                return changed.into_iter().collect();
            }
        }
        panic!("no change was detected")
    }

    #[test]
    fn detects_each_kind_of_save_repeatedly() {
        let root = tempfile::tempdir().unwrap();
        let directory = root.path();
        write_file(directory, "src/a.js", "");
        let mut watcher = FileWatcher::new(directory, None, &Options::default());
        for text in ["1", "22"] {
            write_file(directory, "src/a.js___jb_tmp___", text);
            fs::rename(directory.join("src/a.js___jb_tmp___"), directory.join("src/a.js")).unwrap();
            assert_eq!(wait_for_notification(&mut watcher), ["src/a.js"]);
        }
        fs::rename(directory.join("src"), directory.join("lib é")).unwrap();
        assert_eq!(wait_for_notification(&mut watcher), ["lib é/a.js", "src/a.js"]);
        for text in ["333", "4444"] {
            fs::remove_dir_all(directory.join("lib é")).unwrap();
            write_file(directory, "lib é/a.js", text);
            assert_eq!(wait_for_notification(&mut watcher), ["lib é/a.js"]);
            while watcher.scan_receiver.recv_timeout(DEBOUNCE_DELAY).is_ok() {}
            write_file(directory, "lib é/a.js", "");
            assert_eq!(wait_for_notification(&mut watcher), ["lib é/a.js"]);
        }
        write_file(directory, "new/deep/b.js", "");
        assert_eq!(wait_for_notification(&mut watcher), ["new/deep/b.js"]);
        fs::remove_file(directory.join("new/deep/b.js")).unwrap();
        assert_eq!(wait_for_notification(&mut watcher), ["new/deep/b.js"]);
    }

    #[test]
    fn ignores_the_files_that_a_run_ignores() {
        let root = tempfile::tempdir().unwrap();
        let options = Options { ignore_patterns: vec!["docs".into(), "*.json".into()], ..Options::default() };
        let mut watcher = FileWatcher::new(root.path(), None, &options);
        let outputs = [".hotmut/state.db", "reports/mutation/mutation.html", "stryker.log", "watch.log"];
        let ignored = ["node_modules/a/i.js", ".git/HEAD", "docs/a.js", "src/.a.js.swp", "src/a.js~", "src/#a.js#"];
        let expected = ["hotmut.config.json", "test/access.log"];
        [&outputs[..], &ignored, &expected].concat().iter().for_each(|path| write_file(root.path(), path, ""));
        assert_eq!(Vec::from_iter(watcher.scan_changes(&options)), expected);
        assert!(!watcher.directories.keys().flatten().any(|name| name == "node_modules" || name == ".git"));
    }

    #[test]
    fn detects_a_change_by_polling() {
        let root = tempfile::tempdir().unwrap();
        let mut watcher = FileWatcher::new(root.path(), None, &Options::default());
        (watcher.notifier, watcher.next_poll) = (None, Instant::now());
        while watcher.scan_receiver.try_recv().is_ok() {}
        write_file(root.path(), "a.js", "");
        assert_eq!(Vec::from_iter(watcher.wait_for_changes(Duration::ZERO, &Options::default())), ["a.js"]);
    }
}
