//! Resolves a config file's settings and the caller's overrides to validated [`Options`].

mod file;
mod legacy;
mod options;
mod request;
mod targets;
mod validate;
mod values;

use serde::Serialize;
use serde_json::Value;

use crate::error::Result;
pub use file::{find_config_file, read_json};
pub use options::*;
pub use request::{MutantFilter, Persistence, RunRequest};
pub use targets::{Targets, format_editor_id};
pub(crate) use validate::{list_property_names, suggest_name};
pub use values::*;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resolution {
    pub options: Options,
    /// The top-level settings that are not options of hotmut. Plugins may read them.
    pub unknown_settings: Settings,
    pub warnings: Vec<String>,
}

/// Applies `overrides` to the config file's `settings`, and validates the result.
pub fn resolve_options(mut settings: Settings, overrides: Settings) -> Result<Resolution> {
    let overridden =
        overrides.keys().map(|name| (name.clone(), settings.get(name).cloned().unwrap_or_default())).collect();
    merge_settings(&mut settings, overrides);
    let mut warnings = legacy::upgrade_settings(&mut settings);
    let unknown_key_warnings = validate::remove_unknown_group_keys(&mut settings);
    let (mut settings, unknown_settings): (Settings, _) =
        settings.into_iter().partition(|(name, _)| SCHEMA["properties"].get(name).is_some());
    settings.insert("overridden".to_owned(), Value::Object(overridden));
    let options = validate::parse_options(settings)?;
    warnings.extend(unknown_key_warnings.into_iter().filter(|_| options.warnings.allows("unknownOptions")));
    Ok(Resolution { options, unknown_settings, warnings })
}

/// Merges objects recursively, and replaces any other value.
fn merge_settings(base: &mut Settings, overrides: Settings) {
    for (key, value) in overrides {
        match (base.get_mut(&key), value) {
            (Some(Value::Object(base)), Value::Object(value)) => merge_settings(base, value),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;

    fn resolve(settings: Value) -> Result<Resolution> {
        resolve_options(serde_json::from_value(settings).unwrap(), Settings::new())
    }

    #[test]
    fn parses_values_and_serializes_them_as_specified() {
        let settings = json!({
            "concurrency": "0%", "audit": "all", "retestOldest": "10%", "maxRuntime": "1 hour", "shard": "02/4", "incremental": true,
        });
        let options = resolve(settings.clone()).unwrap().options;
        let (request, serialized) = (RunRequest::new(&options), json!(options));
        assert_eq!(
            (options.get_worker_count(), request.audit_count, request.count_retests(11)),
            (1, Some(usize::MAX), 2)
        );
        assert_eq!((request.max_runtime, request.filter.shard.unwrap().index), (Some(Duration::from_hours(1)), 2));
        assert!(settings.as_object().unwrap().iter().all(|(name, value)| serialized[name] == *value));
        assert_eq!(serde_json::from_value::<Options>(serialized).unwrap(), options);
    }

    #[test]
    fn warns_of_unknown_keys_in_the_groups_that_allow_them() {
        let settings =
            json!({ "clearTextReporter": { "logTest": 1 }, "$schema": "x", "mutate_comment": "y", "chat": 1 });
        let Resolution { warnings, unknown_settings, .. } = resolve(settings).unwrap();
        assert_eq!(warnings, ["Unknown option \"clearTextReporter.logTest\". Did you mean \"logTests\"?"]);
        assert_eq!(json!(unknown_settings), json!({ "chat": 1 }));
    }

    #[test]
    fn names_the_option_of_an_invalid_value() {
        for (settings, expected) in [
            (
                json!({ "concurrency": 0 }),
                "The option \"concurrency\" must be a number from 1 up, or a percentage such as \"50%\".",
            ),
            (json!({ "concurrency": -1 }), "\"concurrency\" must be"),
            (json!({ "audit": "some" }), "\"audit\" must be"),
            (json!({ "retestOldest": "101%" }), "\"retestOldest\" must be"),
            (json!({ "maxRuntime": 10 }), "\"maxRuntime\" must be"),
            (json!({ "shard": "5/4" }), "\"shard\" must be"),
            (json!({ "timeoutMS": "soon" }), "timeoutMS"),
            (json!({ "thresholds": { "high": 10, "low": 20 } }), "thresholds.high"),
            (json!({ "thresholds": { "brake": 1 } }), "\"thresholds.brake\". Did you mean \"break\"?"),
            (json!({ "ignoreStatic": true, "coverageAnalysis": "off" }), "ignoreStatic"),
            (json!({ "mutator": { "excludedMutations": ["stringLiteral"] } }), "\"StringLiteral\""),
        ] {
            let error = resolve(settings).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn upgrades_deprecated_options() {
        let settings = json!({ "files": ["src/**", "!src/x"], "jest": { "enableBail": false }, "htmlReporter": { "baseDir": "out" } });
        let Resolution { options, warnings, .. } = resolve(settings).unwrap();
        assert_eq!(options.ignore_patterns, ["**", "!src/**", "src/x"]);
        assert_eq!(options.html_reporter.file_name, "out/index.html");
        assert!(options.disable_bail && warnings.len() == 3);
    }
}
