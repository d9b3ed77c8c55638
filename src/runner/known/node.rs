//! node:test.

use crate::platform::to_import_specifier;
use crate::runner::definition::{Definition, PlainCommand, TestFileSource, create_group_per_file};
use crate::runner::observation::RunnerProgram;

/// The files that `node --test` runs without arguments.
const DEFAULT_PATTERN: &str = "{**/test/**/*,**/test,**/test-*,**/*[._-]test}.{js,cjs,mjs,ts,cts,mts}";

pub const NODE: Definition = Definition {
    name: "node",
    programs: &[RunnerProgram::new("node")],
    test_files: TestFileSource::Listed(|context| {
        Ok((&NODE, create_group_per_file(context.list_test_files(&[DEFAULT_PATTERN.to_owned()])?)))
    }),
    // node:test has no API that sets the reporter of the current process.
    get_worker_args: |adapters| {
        let reporter = to_import_specifier(&adapters.join("node/reporter.js"));
        vec![format!("--test-reporter={reporter}"), "--no-test-force-exit".to_owned()]
    },
    plain_command: PlainCommand::Node(|_, files, _| {
        ["--test".to_owned()].into_iter().chain(files.iter().map(|file| escape_glob(file))).collect()
    }),
    isolates_groups: true,
    ..Definition::DEFAULT
};

/// `node --test` reads each argument as a glob, in which a backslash is a separator.
fn escape_glob(path: &str) -> String {
    path.chars()
        .map(|letter| if "[*?(".contains(letter) { format!("[{letter}]") } else { letter.to_string() })
        .collect()
}
