//! The command line, config files and options.

use std::io::Write;
use std::path::Path;

use hotmut::commands::{self, LoadedPlugins};
use hotmut::config::{self, Options, Targets};
use napi::Result;
use napi_derive::napi;
use serde_json::json;

use crate::convert::{parse_json, to_js_error, to_json};

#[napi(catch_unwind)]
pub fn parse_args(args: Vec<String>) -> Result<String> {
    to_json(hotmut::cli::parse_args(args))
}

#[napi(catch_unwind)]
pub fn get_schema() -> String {
    config::SCHEMA.to_string()
}

#[napi(catch_unwind)]
pub fn find_config_file(directory: String, config_file: Option<String>) -> Result<Option<String>> {
    let path = config::find_config_file(Path::new(&directory), config_file.as_deref()).map_err(to_js_error)?;
    Ok(path.map(|path| path.display().to_string()))
}

#[napi(catch_unwind)]
pub fn read_json_config(path: String) -> Result<String> {
    to_json(config::read_json(Path::new(&path)))
}

#[napi(catch_unwind)]
pub fn resolve_options(settings: String, overrides: String) -> Result<String> {
    to_json(config::resolve_options(parse_json(&settings)?, parse_json(&overrides)?))
}

#[napi(catch_unwind)]
pub fn check_plugins(
    options: String,
    plugins: String,
    unknown_names: Vec<String>,
    omitted_paths: Vec<String>,
) -> Result<String> {
    let (options, plugins): (Options, LoadedPlugins) = (parse_json(&options)?, parse_json(&plugins)?);
    plugins.check_names(&options).map_err(to_js_error)?;
    let warnings = plugins.list_warnings(&options, &unknown_names, &omitted_paths);
    let reporters = hotmut::report::filter_hosted_reporters(&options.reporters);
    Ok(json!({ "warnings": warnings, "hostedReporters": reporters }).to_string())
}

#[napi(catch_unwind)]
pub fn parse_targets(params: String, directory: String) -> Result<String> {
    to_json(Ok(parse_json::<Targets>(&params)?.normalize_paths(Path::new(&directory))))
}

#[napi(catch_unwind)]
pub fn describe_files(options: String, directory: String) -> Result<String> {
    let options = parse_json(&options)?;
    to_json(hotmut::describe_files(&options, &options.mutate, Path::new(&directory)))
}

#[napi]
pub fn is_event_file(name: String) -> bool {
    hotmut::is_event_file(&name)
}

#[napi(catch_unwind)]
pub fn create_config_file(host: String, format: String, is_interactive: bool) -> Result<String> {
    let mut prompt = |text: &str| {
        let mut stdout = std::io::stdout();
        stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).ok()?;
        std::io::stdin().lines().next()?.ok()
    };
    let prompt = is_interactive.then_some(&mut prompt as _);
    commands::create_config_file(&parse_json(&host)?, parse_json(&format)?, prompt).map_err(to_js_error)
}
