//! Removes the digests from which a secret could be guessed, before a snapshot is published.

use std::path::Path;

use crate::config::Options;
use crate::digest::Digest;
use crate::fingerprint::environment::{is_excluded, join_shell_commands, list_named_variables};
use crate::model::{InputKind, Snapshot};
use crate::redaction::find_secret;

const MIN_UNGUESSABLE_LENGTH: usize = 20;

/// Whether a variable is or contains a secret that a brute-force search could recover from its digest.
fn is_guessable(name: &str, value: &str) -> bool {
    find_secret(name, value).is_some_and(|secret| (1..MIN_UNGUESSABLE_LENGTH).contains(&secret.len()))
}

/// A copy in which each input that depends on a guessable secret has no digest, so its results are not reused.
pub fn remove_guessable_digests(snapshot: &Snapshot, options: &Options, project_directory: &Path) -> Snapshot {
    let is_weak = |name: &str| !is_excluded(name) && std::env::var(name).is_ok_and(|value| is_guessable(name, &value));
    let names_weak_variable = |text: &str| list_named_variables(text).iter().any(|name| is_weak(name));
    let read_text = |path: &str| std::fs::read_to_string(project_directory.join(path)).unwrap_or_default();
    let mut copy = snapshot.clone();
    for inputs in copy.groups.iter_mut().map(|group| &mut group.inputs).chain([&mut copy.common_inputs]) {
        for (kind, name, _) in inputs.clone().iter() {
            let reveals_secret = match kind {
                InputKind::Variable => is_weak(name),
                InputKind::VariablesIn => names_weak_variable(&read_text(name)),
                InputKind::Machine => names_weak_variable(&join_shell_commands(options, &read_text("package.json"))),
                _ => false,
            };
            if reveals_secret {
                inputs.add(kind, name, Digest::UNKNOWN);
            }
        }
    }
    copy
}

#[test]
fn only_short_passwords_are_guessable() {
    assert!(is_guessable("DB_PASSWORD", "hunter2") && is_guessable("DATABASE_URL", "postgres://me:p@ss@host/db"));
    assert!(!is_guessable("API_TOKEN", "0123456789abcdef0123456789") && !is_guessable("MODE", "test"));
    assert!(!is_guessable("API_URL", "https://host:8080/a") && !is_guessable("SECRET", ""));
}
