//! The files whose types a file can use, and the files that can use its types.

use std::collections::{HashMap, HashSet};

use crate::model::ProgramRecord;

pub struct ImportGraph<'p> {
    program: &'p ProgramRecord,
    importers: HashMap<&'p str, Vec<&'p str>>,
    global_files: Vec<&'p str>,
}

impl<'p> ImportGraph<'p> {
    pub fn new(program: &'p ProgramRecord) -> Self {
        let mut graph = Self { program, importers: HashMap::new(), global_files: Vec::new() };
        for (path, module) in &program.files {
            module.imports.iter().for_each(|import| graph.importers.entry(import).or_default().push(path));
            graph.global_files.extend(module.is_global.then_some(path.as_str()));
        }
        graph
    }

    /// Returns the global files, `path`, and their transitive imports.
    pub fn list_dependencies(&self, path: &'p str) -> Vec<&'p str> {
        traverse_breadth_first(self.global_files.iter().copied().chain([path]), |path| {
            self.program.files.get(path).into_iter().flat_map(|module| &module.imports).map(String::as_str)
        })
    }

    /// Returns the other files that depend on `path`, nearest first.
    pub fn list_dependents(&self, path: &'p str) -> Vec<&'p str> {
        let mut paths = traverse_breadth_first([path], |path| self.importers.get(path).into_iter().flatten().copied());
        if paths.iter().any(|&path| self.program.files[path].is_global) {
            let all_paths = self.program.files.keys().map(String::as_str);
            paths = traverse_breadth_first(paths.into_iter().chain(all_paths), |_| None);
        }
        paths.split_off(1)
    }
}

/// Returns `roots` and all paths that are reachable from them, without duplicates.
fn traverse_breadth_first<'p, Successors: IntoIterator<Item = &'p str>>(
    roots: impl IntoIterator<Item = &'p str>,
    list_successors: impl Fn(&str) -> Successors,
) -> Vec<&'p str> {
    let mut visited = HashSet::new();
    let mut paths: Vec<_> = roots.into_iter().filter(|&path| visited.insert(path)).collect();
    for index in 0.. {
        let Some(&path) = paths.get(index) else { break };
        paths.extend(list_successors(path).into_iter().filter(|&successor| visited.insert(successor)));
    }
    paths
}

#[test]
fn every_file_depends_on_the_global_files_and_their_imports() {
    let create_module = |path: &str, imports: &[&str], is_global| {
        let imports = imports.iter().map(ToString::to_string).collect();
        (path.to_owned(), crate::model::ModuleRecord { project_indexes: vec![0], imports, is_global })
    };
    let files = [
        create_module("a", &["c"], false),
        create_module("b", &[], false),
        create_module("c", &["d", "a"], false),
        create_module("d", &[], false),
        create_module("globals", &["b"], true),
    ];
    let program = ProgramRecord { files: files.into(), ..ProgramRecord::default() };
    let graph = ImportGraph::new(&program);
    assert_eq!(graph.list_dependents("d"), ["c", "a"]);
    assert_eq!(graph.list_dependents("b"), ["globals", "a", "c", "d"]);
    assert_eq!(graph.list_dependencies("a"), ["globals", "a", "b", "c", "d"]);
    assert_eq!(graph.list_dependencies("d"), ["globals", "d", "b"]);
}
