//! Path operations that do not access the file system.

use std::path::{Component, Path, PathBuf};

/// `path` relative to `directory`, with forward slashes.
pub fn to_relative_path(path: &Path, directory: &Path) -> String {
    to_forward_slashes(&pathdiff::diff_paths(path, directory).unwrap_or_else(|| path.to_owned()).to_string_lossy())
}

pub fn to_forward_slashes(path: &str) -> String {
    path.replace(std::path::MAIN_SEPARATOR, "/")
}

/// Returns exactly what Node's `path.resolve` does, because workers compare paths as strings.
pub fn resolve_path(directory: &Path, relative_path: &str) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in directory.join(relative_path).components() {
        match component {
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(component),
        }
    }
    resolved
}

/// Lexically removes `.` and every non-leading `..` from a `path` with forward slashes.
pub fn normalize_path(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split('/').filter(|segment| !["", "."].contains(segment)) {
        if segment != ".." || segments.pop_if(|last| *last != "..").is_none() {
            segments.push(segment);
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, segments.join("/"))
}

#[test]
fn a_resolved_path_is_normalized_and_has_native_separators() {
    let base = std::env::temp_dir().join("base");
    let resolved = resolve_path(&base.join("project"), "../other/./src//a.js");
    assert_eq!(resolved.as_os_str(), base.join("other").join("src").join("a.js").as_os_str());
    assert_eq!(to_relative_path(&resolved, &base.join("project")), "../other/src/a.js");
}
