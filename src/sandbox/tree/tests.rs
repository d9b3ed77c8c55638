//! Planning, isolation and restoration, on real directories.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::layout::Layout;
use super::plan::plan_sandbox;
use crate::config::Options;
use crate::platform::remove_entry;
use crate::project::Project;
use crate::sandbox::fixture::Fixture;

/// Creates the shared sandbox of the fixture's `project` directory.
fn create_sandbox(fixture: &Fixture) -> Layout {
    let project =
        Project::scan(&fixture.root.join("project"), &Options::default(), &Options::default().mutate).unwrap();
    let mut layout = Layout { base_directory: fixture.root.join("sandboxes/root/base"), ..Layout::default() };
    plan_sandbox(&mut layout, &project, true);
    layout.synchronize(&layout.base_directory).unwrap();
    layout
}

fn snapshot_tree(directory: &Path) -> BTreeMap<PathBuf, (u32, String)> {
    let describe = |entry: walkdir::DirEntry| {
        let link = fs::read_link(entry.path()).map(|target| target.display().to_string());
        let content = link.or_else(|_| fs::read_to_string(entry.path())).unwrap_or_default();
        (entry.path().to_owned(), (entry.path().symlink_metadata().unwrap().permissions().mode(), content))
    };
    walkdir::WalkDir::new(directory).into_iter().flatten().map(describe).collect()
}

#[test]
fn only_large_ignored_data_without_code_is_linked() {
    let fixture = Fixture::new(&["project/dist/index.js", "project/data/small", "project/note.tmp"]);
    fixture.write_file("project/.gitignore", "dist\ndata/\n*.bin\n!kept.bin\n*.tmp");
    for name in ["dist/model", "data/large", "a.bin", "kept.bin", "tracked"] {
        fixture.write_file(&format!("project/{name}"), &"x".repeat(2 << 20));
    }
    let (layout, project) = (create_sandbox(&fixture), fixture.root.join("project"));
    let linked = layout.list_shared_links().filter_map(|(_, target)| target.strip_prefix(&project).ok());
    assert_eq!(Vec::from_iter(linked), ["a.bin", "data", "dist/model"].map(Path::new));
}

#[test]
fn a_large_directory_is_isolated_only_along_the_written_path() {
    let fixture = Fixture::new(&["project/a.js", "uploads/small/a", "uploads/large"]);
    fs::File::options().write(true).open(fixture.root.join("uploads/large")).unwrap().set_len(65 << 20).unwrap();
    symlink("../uploads", fixture.root.join("project/link")).unwrap();
    let (mut layout, written) = (create_sandbox(&fixture), fixture.root.join("uploads/small/new"));
    assert!(layout.isolate_link_target(&written) && !layout.isolate_link_target(&written));
    layout.synchronize(&layout.base_directory).unwrap();
    let resolve = |name| layout.locate(&fixture.root.join("project/link")).join(name).canonicalize().unwrap();
    assert!(resolve("small/a").starts_with(&layout.base_directory));
    assert_eq!(resolve("large"), fixture.root.join("uploads/large"));
}

#[test]
fn restoring_the_changed_paths_gives_a_clean_sandbox_and_never_follows_a_link() {
    const NAMES: [&str; 8] = ["a", "d", "d/a", "d/e", "d/e/a", "link", "new", "d/new"];
    for seed in 0..60 {
        let fixture = Fixture::new(&["project/a", "project/d/a", "project/d/e/a", "user/a", "user/e/a", "user/new"]);
        symlink("../user", fixture.root.join("project/link")).unwrap();
        let (layout, user) = (create_sandbox(&fixture), fixture.root.join("user"));
        let expected = [&layout.base_directory, &user].map(|directory| snapshot_tree(directory));
        let directory = layout.locate(&fixture.root.join("project"));
        let (mut random, mut changed) = (fastrand::Rng::with_seed(seed), BTreeSet::new());
        for _ in 0..8 {
            let [path, other] = [(); 2].map(|()| directory.join(random.choice(NAMES).unwrap()));
            let is_inside =
                |path: &Path| path.parent().unwrap().canonicalize().is_ok_and(|parent| parent.starts_with(&directory));
            // The policy blocks the others.
            if !is_inside(&path) || !is_inside(&other) {
                continue;
            }
            // An operation may fail, as it may in a test.
            let _has_succeeded = match random.usize(..6) {
                0 if !path.is_symlink() => fs::write(&path, "changed").is_ok(),
                1 if !path.is_symlink() => fs::set_permissions(&path, fs::Permissions::from_mode(0o500)).is_ok(),
                2 => fs::rename(&path, &other).is_ok(),
                3 => remove_entry(&path).is_ok() && symlink(&user, &path).is_ok(),
                4 => remove_entry(&path).is_ok() && fs::create_dir(&path).is_ok(),
                _ => remove_entry(&path).is_ok(),
            };
            changed.extend([path, other]);
        }
        layout.restore_paths(&changed).unwrap();
        assert_eq!([&layout.base_directory, &user].map(|directory| snapshot_tree(directory)), expected, "seed {seed}");
    }
}
