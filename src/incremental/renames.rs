//! Detects scripts that were only renamed, and moves a snapshot's records to the new paths.

use std::collections::HashMap;

use rayon::prelude::*;

use super::hasher::{InputHasher, get_extension};
use crate::model::{Key, Snapshot};

#[derive(Default)]
pub struct Renames {
    new_paths: HashMap<String, String>,
    old_paths: HashMap<String, String>,
}

impl Renames {
    /// Pairs a removed script with an added one if they are the only two with their syntax digest and extension.
    pub fn find(snapshot: &Snapshot, hasher: &InputHasher) -> Self {
        let removed: Vec<_> =
            snapshot.scripts.iter().filter(|(path, _)| !hasher.project.directory.join(path).exists()).collect();
        let candidates = hasher.project.files.par_iter().filter(|path| {
            !snapshot.scripts.contains_key(*path)
                && removed.iter().any(|(old, _)| get_extension(old) == get_extension(path))
        });
        let added: Vec<_> = candidates.map(|path| (1, path, hasher.get_script(path).syntax)).collect();
        let mut by_syntax = HashMap::<_, [Vec<&String>; 2]>::new();
        for (side, path, syntax) in removed.into_iter().map(|(path, syntax)| (0, path, *syntax)).chain(added) {
            by_syntax.entry((syntax, get_extension(path))).or_default()[side].push(path);
        }
        let pairs = by_syntax.values().filter(|[old, new]| old.len() == 1 && new.len() == 1);
        let new_paths: HashMap<_, _> = pairs.map(|[old, new]| (old[0].clone(), new[0].clone())).collect();
        Self { old_paths: new_paths.iter().map(|(old, new)| (new.clone(), old.clone())).collect(), new_paths }
    }

    pub fn is_empty(&self) -> bool {
        self.new_paths.is_empty()
    }

    pub fn get_old_path<'s>(&'s self, path: &'s str) -> &'s str {
        self.old_paths.get(path).map_or(path, String::as_str)
    }

    pub fn get_new_path<'s>(&'s self, path: &'s str) -> &'s str {
        self.new_paths.get(path).map_or(path, String::as_str)
    }

    /// Updates everything except the inputs, whose digests must first be validated under their old paths.
    pub fn apply(&self, snapshot: &mut Snapshot) {
        let mut new_keys = HashMap::new();
        for (old, new) in &self.new_paths {
            snapshot.scripts.remove(old).and_then(|syntax| snapshot.scripts.insert(new.clone(), syntax));
            let Some(mut file) = snapshot.files.remove(old) else { continue };
            let mut map_key = |key: Key| *new_keys.entry(key).or_insert(key.xor_path(old).xor_path(new));
            file.functions = file.functions.iter().map(|(&key, &digest)| (map_key(key), digest)).collect();
            file.mutants.iter_mut().for_each(|mutant| mutant.key = map_key(mutant.key));
            snapshot.files.insert(new.clone(), file);
        }
        let map_key = |key: &Key| *new_keys.get(key).unwrap_or(key);
        let rename_path = |path: &mut String| *path = self.get_new_path(path).to_owned();
        snapshot.setup_coverage = snapshot.setup_coverage.iter().map(map_key).collect();
        snapshot.verdicts =
            std::mem::take(&mut snapshot.verdicts).into_iter().map(|(key, verdict)| (map_key(&key), verdict)).collect();
        let results = snapshot.verdicts.values_mut().flat_map(|verdict| &mut verdict.group_results);
        results.flat_map(|result| &mut result.entered_functions).for_each(|key| *key = map_key(key));
        for group in &mut snapshot.groups {
            group.files.iter_mut().for_each(|file| rename_path(&mut file.path));
            group.tests.iter_mut().for_each(|test| rename_path(&mut test.file));
            group.modules = group.modules.iter().map(|path| self.get_new_path(path).to_owned()).collect();
            group.coverage.iter_mut().flat_map(|record| &mut record.keys).for_each(|key| *key = map_key(key));
        }
    }
}
