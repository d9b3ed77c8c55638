//! Detects a glob that the shell has expanded. Its second path would become the config file, which hotmut executes.

use std::path::Path;

use clap::ArgMatches;
use clap::error::{ContextKind, ErrorKind};

use super::flags::Flag;
use crate::error::{Error, Result};
use crate::glob::Glob;
use crate::paths::{resolve_path, to_relative_path};
use crate::syntax::is_mutable;

const QUOTING_HINT: &str = "Quote a glob so that the shell does not expand it, as in -m \"src/*.js\", \
                            and separate several paths with commas.";

/// Formats clap's `error`. Surplus positional arguments are usually the paths of an expanded glob.
pub fn convert_usage_error(error: &clap::Error) -> Error {
    let argument = match error.kind() {
        ErrorKind::UnknownArgument => error.get(ContextKind::InvalidArg),
        // Without a subcommand, clap takes the first surplus argument for one.
        ErrorKind::ArgumentConflict => error.get(ContextKind::InvalidSubcommand),
        _ => None,
    };
    Error::Config(match argument.map(ToString::to_string).filter(|argument| !argument.starts_with('-')) {
        Some(argument) => format!("The argument \"{argument}\" is unexpected. {QUOTING_HINT}"),
        None => error.to_string().replacen("error: ", "", 1),
    })
}

/// Fails if the positional `config_file` is likely to be a source file.
pub fn check_config_argument(config_file: &str, flags: &[Flag], matches: &ArgMatches) -> Result<()> {
    let find_preceding_value = |flag: &Flag| {
        let mut values = matches.indices_of(&flag.name)?.zip(matches.get_many::<String>(&flag.name)?);
        values.find(|(index, _)| Some(index + 1) == matches.index_of("configFile")).map(|(_, value)| value)
    };
    let preceding_value = flags.iter().filter(|flag| flag.accepts_glob()).find_map(find_preceding_value);
    let directory = std::env::current_dir().unwrap_or_default();
    let normalize = |path: &str| to_relative_path(&resolve_path(&directory, path), &directory);
    let path = normalize(config_file);
    let is_expansion = |value: &String| !Glob::has_wildcards(value) && could_match_same_glob(&normalize(value), &path);
    let is_default_source = matches!(get_top_directory(&path), Some("src" | "lib")) && is_plain_script(&path);
    if has_config_name(&path) || !(is_default_source || preceding_value.is_some_and(is_expansion)) {
        return Ok(());
    }
    Err(Error::Config(format!(
        "{config_file} is in the position of the config file, but appears to be a source file. {QUOTING_HINT} \
         If it is the config file, write --configFile {config_file}."
    )))
}

/// Both paths are relative to the working directory.
fn could_match_same_glob(first: &str, second: &str) -> bool {
    match [first, second].map(get_top_directory) {
        [Some(first_directory), Some(second_directory)] => {
            first_directory == second_directory || is_plain_script(second)
        }
        [Some(_), None] => is_plain_script(second) && Path::new(first).extension() == Path::new(second).extension(),
        [None, _] => is_mutable(first) && is_mutable(second),
    }
}

fn get_top_directory(path: &str) -> Option<&str> {
    path.split_once('/').map(|(directory, _)| directory)
}

/// Whether `path` is a script whose name is not like `ci.conf.js` or `ci.config.js`.
fn is_plain_script(path: &str) -> bool {
    is_mutable(path) && !path.contains(".conf")
}

/// Whether the file name starts with the name of either tool, as in `stryker.ci.js`.
fn has_config_name(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).trim_prefix('.');
    name.starts_with("hotmut") || name.starts_with("stryker")
}
