//! Finds the files that one entry of `mutate` names: a file, a directory or a glob.

use std::path::Path;

use rayon::prelude::*;

use super::files::Project;
use crate::config::get_source_patterns;
use crate::error::Result;
use crate::glob::filter_paths;
use crate::paths::resolve_path;

impl Project {
    /// The element of `files` that `path` names.
    pub(super) fn find_file(&self, path: &str) -> Option<&String> {
        let path = self.normalize_path(path);
        self.files.par_iter().find_any(|file| **file == path)
    }

    /// The longest prefix of `pattern` that names a file or a directory is literal, and the rest is a glob. A directory
    /// alone selects the same files as the default patterns do in `src`, or with `is_exclusion` all of its files.
    pub(super) fn find_matching_files(&self, pattern: &str, is_exclusion: bool) -> Result<Vec<String>> {
        if let Some(file) = self.find_file(pattern) {
            return Ok(vec![file.clone()]);
        }
        let pattern = crate::paths::to_forward_slashes(pattern);
        let separators = pattern.rmatch_indices('/').map(|(offset, _)| offset + 1);
        let mut splits = [pattern.len()].into_iter().chain(separators).map(|offset| pattern.split_at(offset));
        let find_directory = |(path, glob)| {
            let prefix =
                Some(self.normalize_path(path)).filter(|path| !path.is_empty()).map_or_default(|path| path + "/");
            self.files.iter().any(|file| file.starts_with(&prefix)).then_some((prefix, glob))
        };
        let fallback = if Path::new(&pattern).is_absolute() { self.normalize_path(&pattern) } else { pattern.clone() };
        let (prefix, glob) = splits.find_map(find_directory).unwrap_or((String::new(), &fallback));
        let paths = self.files.iter().filter_map(|file| file.strip_prefix(&prefix));
        let paths = match glob {
            _ if pattern.is_empty() => Vec::new(),
            "" if is_exclusion => paths.filter(|path| !path.starts_with("../")).collect(),
            "" => filter_paths(&get_source_patterns(""), paths)?,
            // `./` keeps a leading `!(…)` from being read as an exclusion.
            _ => filter_paths(&[format!("./{glob}")], paths)?,
        };
        Ok(paths.into_iter().map(|path| format!("{prefix}{path}")).collect())
    }

    fn normalize_path(&self, path: &str) -> String {
        self.get_relative_path(&resolve_path(&self.directory, path))
    }
}

#[test]
fn selects_literal_paths_directories_and_globs() {
    let directory = tempfile::tempdir().unwrap();
    let files = "app/(shop)/[id].tsx app/(shop)/i.tsx app/[id]/a.js app/i/a.js src/a.js src/a.test.js src/a.md \
                 src/__tests__/a.js src/{a,b}/+(c).js src2/a.js";
    for path in files.split(' ').map(|path| directory.path().join(path)) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "").unwrap();
    }
    let project = Project::scan(directory.path(), &Default::default(), &[]).unwrap();
    let select = |pattern: &str, is_exclusion| {
        let pattern = pattern.replace('~', &project.directory.to_string_lossy());
        project.find_matching_files(&pattern, is_exclusion).unwrap().join(" ")
    };
    for pattern in ["src", "src/", "./src", "~/src", "app/../src/"] {
        assert_eq!(select(pattern, false), "src/a.js src/{a,b}/+(c).js", "{pattern}");
    }
    for (pattern, expected) in [
        ("app/(shop)/[id].tsx", "app/(shop)/[id].tsx"),
        ("app/(shop)", "app/(shop)/[id].tsx app/(shop)/i.tsx"),
        ("app/(shop)/[h-j].tsx", "app/(shop)/i.tsx"),
        ("app/[id]/*.js", "app/[id]/a.js"),
        ("~/src/{a,b}/+(c).js", "src/{a,b}/+(c).js"),
        ("~/src*/a.js", "src/a.js src2/a.js"),
        ("{src,src2}/a.js", "src/a.js src2/a.js"),
        ("src/!(*.test).js", "src/a.js"),
        ("sr", ""),
        ("", ""),
    ] {
        assert_eq!(select(pattern, false), expected, "{pattern}");
    }
    assert_eq!(select("src", true).split(' ').count(), 5);
}
