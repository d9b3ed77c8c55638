//! Hashes environment variables. They may be secrets, so their values go through a cryptographic hash.

use std::collections::{BTreeSet, HashSet};

use sha2::{Digest as _, Sha256};

use crate::config::{DASHBOARD_KEY_VARIABLE, Options};
use crate::digest::Digest;
use crate::runner::list_reachable_scripts;

/// The shell, the package manager or hotmut sets these for each run or directory.
const VOLATILE_NAMES: &[&str] = &["_", "PWD", "OLDPWD", "SHLVL", "TMPDIR", "INIT_CWD", "npm_lifecycle_script"];

/// Whether the variable is hashed as if it were unset. Tests do not get the dashboard key, and its hash must not be stored.
pub fn is_excluded(name: &str) -> bool {
    VOLATILE_NAMES.contains(&name) || name == DASHBOARD_KEY_VARIABLE
}

pub fn hash_variable(name: &str) -> Digest {
    match std::env::var_os(name).filter(|_| !is_excluded(name)) {
        Some(value) => {
            Digest::hash_bytes(Sha256::new().chain_update(name).chain_update(value.as_encoded_bytes()).finalize())
        }
        None => Digest::hash_bytes(""),
    }
}

/// Hashes the variables that `text` names. This covers reads from a copy of the environment, and in unobserved processes.
pub fn hash_named_variables(text: &str) -> Digest {
    let digests: BTreeSet<_> = list_named_variables(text).iter().map(|name| hash_variable(name)).collect();
    digests.into_iter().collect()
}

/// The variables that `text` names, in full or by a prefix such as `APP_`.
pub fn list_named_variables(text: &str) -> Vec<String> {
    let words: HashSet<_> = text.split(|character: char| !character.is_alphanumeric() && character != '_').collect();
    let is_named = |name: &str| {
        words.contains(name) || name.match_indices('_').any(|(index, _)| index > 0 && words.contains(&name[..=index]))
    };
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    names.filter(|name| is_named(name) && !is_excluded(name)).collect()
}

/// Gives equal values different digests in different projects, which defeats precomputed tables.
pub fn apply_salt(digest: Digest, salt: Digest) -> Digest {
    match digest {
        Digest::UNKNOWN => digest,
        _ => Digest::hash_bytes(Sha256::digest(serde_json::json!([salt, digest]).to_string())),
    }
}

/// The shell commands that a run may execute, and that may name variables. `manifest` is the text of `package.json`.
pub fn join_shell_commands(options: &Options, manifest: &str) -> String {
    let configured = [&options.command_runner.command].into_iter().chain(&options.build_command);
    let scripts =
        serde_json::from_str::<serde_json::Value>(manifest.trim_prefix('\u{feff}')).unwrap_or_default()["scripts"]
            .take();
    configured.map(String::as_str).chain(list_reachable_scripts(&scripts).into_values()).collect::<Vec<_>>().join(" ")
}
