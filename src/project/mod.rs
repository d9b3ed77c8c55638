//! Lists and classifies the project's files, and selects those to mutate.

mod file_names;
mod files;
mod git_ignore;
mod inferred_sources;
mod pattern;
mod selection;
mod workspace;

use std::path::{Path, PathBuf};

use crate::error::{IoContext, Result};

pub use file_names::{is_editor_temp_file, is_env_file, is_event_file};
pub use files::{EntryKind, Project};
pub use git_ignore::list_ignored_entries;
pub use selection::{FileSelection, describe_files, serialize_plugin_location};

/// Creates `.hotmut`, hotmut's only directory in a project, with a `.gitignore` that excludes all of its contents.
pub fn create_state_directory(project_directory: &Path) -> Result<PathBuf> {
    let directory = project_directory.join(".hotmut");
    std::fs::create_dir_all(&directory).with_action("write to", &directory)?;
    std::fs::write(directory.join(".gitignore"), "*\n").with_action("write to", &directory)?;
    Ok(directory)
}
