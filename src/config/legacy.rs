//! Converts the StrykerJS options that are deprecated, and removes those that hotmut does not need.

use serde_json::{Value, json};

use super::options::Settings;
use super::values::count_cores;

/// These are removed without a warning.
const IGNORED_KEYS: &[&str] = &["$schema", "packageManager"];

/// Replaces the deprecated options in `settings`, and returns a warning for each.
pub fn upgrade_settings(settings: &mut Settings) -> Vec<String> {
    let mut warnings = Vec::new();
    settings.retain(|key, _| !IGNORED_KEYS.contains(&key.as_str()) && !key.ends_with("_comment"));
    let mut warn = |name: &str, advice: &str| warnings.push(format!("The option \"{name}\" is deprecated. {advice}"));
    if let Some(Value::Array(files)) = settings.remove("files") {
        let negate = |pattern: &str| json!(pattern.strip_prefix('!').map_or(format!("!{pattern}"), String::from));
        let mut patterns = vec![json!("**")];
        patterns.extend(files.iter().filter_map(Value::as_str).map(negate));
        patterns.extend(settings.get("ignorePatterns").and_then(Value::as_array).into_iter().flatten().cloned());
        settings.insert("ignorePatterns".into(), patterns.into());
        warn("files", "Use \"ignorePatterns\".");
    }
    if let Some(limit) = settings.remove("maxConcurrentTestRunners") {
        if limit.as_u64().is_some_and(|limit| limit < count_cores() as u64 - 1) {
            settings.entry("concurrency").or_insert(limit);
        }
        warn("maxConcurrentTestRunners", "Use \"concurrency\".");
    }
    if let Some(enables_bail) = remove_nested(settings, "jest", "enableBail") {
        settings.insert("disableBail".into(), json!(enables_bail == false));
        warn("jest.enableBail", "Use \"disableBail\".");
    }
    if let Some(Value::String(directory)) = remove_nested(settings, "htmlReporter", "baseDir") {
        settings["htmlReporter"]["fileName"] = json!(format!("{directory}/index.html"));
        warn("htmlReporter.baseDir", "Use \"htmlReporter.fileName\".");
    }
    let was_string = settings.get("mutator").is_some_and(Value::is_string) && settings.remove("mutator").is_some();
    if was_string || remove_nested(settings, "mutator", "name").is_some() {
        warn("mutator.name", "Remove it.");
    }
    for name in ["testFramework", "transpilers"].into_iter().filter(|&name| settings.remove(name).is_some()) {
        warn(name, "Remove it.");
    }
    warnings
}

fn remove_nested(settings: &mut Settings, group: &str, key: &str) -> Option<Value> {
    settings.get_mut(group)?.as_object_mut()?.remove(key)
}
