//! Queries git for changes and commits.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};

use super::diff::{ChangedLines, FileChanges};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::syntax;

const EXCLUDE_NODE_MODULES: &str = ":!:*node_modules/*";
/// Each overrides a setting in the user's git config or attributes.
const DIFF_FLAGS: &[&str] = &[
    "--text",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--unified=0",
    "--inter-hunk-context=0",
    "--diff-algorithm=myers",
    "--indent-heuristic",
    "--ignore-cr-at-eol",
    "--no-relative",
    "--find-renames",
    "-l1000",
    "-O/dev/null",
    "--ignore-submodules=all",
    "--src-prefix=a/",
    "--dst-prefix=b/",
];
/// These would override a flag, or change the meaning of a pathspec.
const UNSET_VARIABLES: [&str; 5] =
    ["GIT_DIFF_OPTS", "GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"];

/// Returns the changes from the merge base of `base` and `HEAD` to the working tree, including untracked files.
pub fn get_changes_since(project: &Project, base: &str) -> Result<ChangedLines> {
    let root = run_git(&project.directory, &["rev-parse", "--show-toplevel"], "Run hotmut inside a git repository.")?;
    let root = dunce::canonicalize(root.trim_end_matches(['\r', '\n'])).unwrap_or_else(|_| project.root.clone());
    let merge_base = find_merge_base(&root, base)?;
    let list_paths = |args: &[&str]| {
        run_git(&root, args, "").map(|output| BTreeSet::from_iter(output.split_terminator('\0').map(String::from)))
    };
    let mut paths = list_paths(&[&["diff", "--name-only", "-z"], DIFF_FLAGS, &[&merge_base, "--"]].concat())?;
    paths.retain(|path| syntax::is_mutable(path));
    let mut changes = ChangedLines::default();
    if !paths.is_empty() {
        // `--text` would also print the content of every changed binary file, so only these file types are compared.
        let pathspecs =
            BTreeSet::from_iter(paths.iter().filter_map(|path| Some(format!("*.{}", path.rsplit_once('.')?.1))));
        let pathspecs = Vec::from_iter(pathspecs.iter().map(String::as_str));
        let diff = run_git(&root, &[&["diff"], DIFF_FLAGS, &[&merge_base, "--"], &pathspecs].concat(), "")?;
        changes = ChangedLines::parse(&diff, project, Some(&root))?;
    }
    let mut compare_with_file = |path: &str, old_text: &str| {
        let content = syntax::is_mutable(path).then(|| std::fs::read(root.join(path)).ok()).flatten();
        let file_changes = FileChanges::from_texts(old_text, &content.map_or_default(String::from_utf8_lossy_owned));
        changes.files.insert(project.get_relative_path(&root.join(path)), file_changes);
    };
    // git compares the output of a `filter` attribute's command, whose lines need not be those of the file.
    for path in list_paths(&["ls-files", "-z", "--", ":(exclude,attr:!filter)"])?.intersection(&paths) {
        let old_text = run_git(&root, &["cat-file", "--filters", &format!("{merge_base}:{path}")], "");
        compare_with_file(path, &old_text.unwrap_or_default());
    }
    let untracked_args = ["ls-files", "--others", "--exclude-standard", "-z", "--", EXCLUDE_NODE_MODULES];
    for path in list_paths(&[&["-c", "core.excludesFile="], &untracked_args[..]].concat())? {
        compare_with_file(&path, "");
    }
    Ok(changes)
}

/// Returns the commit of `HEAD`, unless a tracked file is modified or a script is untracked.
pub fn get_clean_head(directory: &Path) -> Option<String> {
    let args =
        ["status", "--porcelain=v2", "--branch", "--no-ahead-behind", "-uall", "-z", "--", ":/", EXCLUDE_NODE_MODULES];
    let status = run_git(directory, &args, "").ok()?;
    let is_ignorable = |entry: &str| {
        entry.starts_with('#') || entry.strip_prefix("? ").is_some_and(|path| syntax::get_source_type(path).is_none())
    };
    let head = status.split('\0').find_map(|entry| entry.strip_prefix("# branch.oid "))?;
    (head != "(initial)" && status.split_terminator('\0').all(is_ignorable)).then(|| head.to_owned())
}

/// Returns the merge base of `base` and `HEAD`, followed by its ancestors. The list is empty if git fails.
pub fn list_base_commits(directory: &Path, base: &str) -> Vec<String> {
    let list_ancestors = |commit: String| run_git(directory, &["rev-list", "--max-count=10000", &commit, "--"], "");
    find_merge_base(directory, base).and_then(list_ancestors).unwrap_or_default().lines().map(String::from).collect()
}

fn find_merge_base(directory: &Path, base: &str) -> Result<String> {
    let hint = format!("Check that \"{base}\" exists here. A shallow clone needs more history: git fetch --unshallow.");
    Ok(run_git(directory, &["merge-base", "--end-of-options", base, "HEAD"], &hint)?.trim().to_owned())
}

/// Returns git's standard output. `hint` is appended to the error message.
fn run_git(directory: &Path, args: &[&str], hint: &str) -> Result<String> {
    let create_error = |cause: &str| Error::Config(format!("Cannot get the changes for \"since\" from git: {cause}"));
    let mut command = Command::new("git");
    command.args(args).current_dir(directory).env("GIT_OPTIONAL_LOCKS", "0").stdin(Stdio::null());
    UNSET_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
    match command.output().map_err(|cause| create_error(&format!("{cause}. Install git.")))? {
        output if output.status.success() => Ok(String::from_utf8_lossy_owned(output.stdout)),
        output if output.stderr.is_empty() => Err(create_error(&format!("there is no common ancestor.\n{hint}"))),
        output => Err(create_error(&format!("{}\n{hint}", String::from_utf8_lossy(&output.stderr).trim()))),
    }
}

#[cfg(unix)]
#[test]
fn finds_the_same_changes_with_any_git_config_and_attributes() {
    const OLD_TEXT: &str = "// header\nstart();\na();\nb();\na();\nc();\nd();\ne();\n";
    const NEW_TEXT: &str = "// header\nstart();\nc();\na();\nb();\na();\ne();\nf();\n";
    let describe_changes = |attributes: &str, config: &str| {
        let directory = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| std::fs::write(directory.path().join(path), text).unwrap();
        let git = |line: &str| run_git(directory.path(), &Vec::from_iter(line.split(' ')), "").unwrap();
        git("init --quiet");
        git("config include.path extra");
        write(
            ".git/extra",
            &format!("[user]\nname=test\nemail=test@example.invalid\n[commit]\ngpgSign=false\n{config}"),
        );
        write(".git/ignored", "new.js");
        write(".gitattributes", attributes);
        write("é.js", OLD_TEXT);
        git("add --all");
        git("commit --quiet --no-verify --message first");
        write("é.js", NEW_TEXT);
        write("new.js", "a();\nb();");
        let project = Project::scan(directory.path(), &Default::default(), &[]).unwrap();
        let files = get_changes_since(&project, "HEAD").unwrap().files.into_iter();
        Vec::from_iter(files.map(|(path, file)| format!("{path} {:?} {:?}", file.added_lines, file.deletion_points)))
    };
    for (attributes, config) in [
        ("", ""),
        ("*.js -diff", ""),
        ("*.js binary", "[core]\nquotePath=false\nbigFileThreshold=1"),
        ("*.js diff=own", "[diff \"own\"]\nbinary=true\ntextconv=sort\ncommand=false\nalgorithm=patience"),
        ("*.js filter=own", "[filter \"own\"]\nclean=sed -e 1d\nsmudge=\"echo // header; cat\""),
        ("", "[diff]\ninterHunkContext=5\ncontext=9\nalgorithm=patience\nnoprefix=true\norderFile=absent"),
        ("", "[core]\nexcludesFile=.git/ignored\n[color]\nui=always"),
    ] {
        assert_eq!(
            describe_changes(attributes, config),
            ["new.js {1, 2} {}", "é.js {3, 8} {7}"],
            "{attributes} {config}"
        );
    }
}
