//! A temporary directory tree for unit tests.

use std::fs;
use std::path::PathBuf;

pub struct Fixture {
    _guard: tempfile::TempDir,
    pub root: PathBuf,
}

impl Fixture {
    pub fn new(files: &[&str]) -> Self {
        let guard = tempfile::tempdir().unwrap();
        let fixture = Self { root: guard.path().canonicalize().unwrap(), _guard: guard };
        files.iter().for_each(|name| fixture.write_file(name, name));
        fixture
    }

    pub fn write_file(&self, name: &str, text: &str) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }
}
