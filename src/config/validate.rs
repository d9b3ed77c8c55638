//! Validates settings, and formats the errors and warnings about them.

use serde_json::Value;

use super::options::{Options, SCHEMA, Settings};
use super::values::CoverageAnalysis;
use crate::error::{Error, Result};
use crate::mutators;

/// Removes the unknown keys of the groups in which StrykerJS allows them, and returns a warning for each.
pub fn remove_unknown_group_keys(settings: &mut Settings) -> Vec<String> {
    let mut warnings = Vec::new();
    for (group, values) in settings.iter_mut().filter_map(|(name, value)| Some((name, value.as_object_mut()?))) {
        let schema = &SCHEMA["properties"][group];
        values.retain(|key, _| {
            let is_removed = schema["allowsUnknownKeys"] == true && schema["properties"].get(key).is_none();
            warnings.extend((is_removed && !key.ends_with("_comment")).then(|| format_unknown_key(group, key)));
            !is_removed
        });
    }
    warnings
}

fn format_unknown_key(group: &str, key: &str) -> String {
    format!("Unknown option \"{group}.{key}\".{}", suggest_name(key, list_property_names(&SCHEMA["properties"][group])))
}

pub fn parse_options(settings: Settings) -> Result<Options> {
    let options: Options = serde_path_to_error::deserialize(Value::Object(settings)).map_err(|error| {
        let (path, cause) = (error.path().to_string(), error.inner().to_string());
        Error::Config(match path.split_once('.') {
            Some((group, key)) if cause.starts_with("unknown field") => format_unknown_key(group, key),
            _ if cause.starts_with("must be") => format!("The option \"{path}\" {cause}."),
            _ => format!("The option \"{path}\" is not valid: {cause}."),
        })
    })?;
    check_constraints(&options)?;
    check_mutator_names("mutators", &options.mutators, str::eq_ignore_ascii_case)?;
    check_mutator_names("mutator.excludedMutations", &options.mutator.excluded_mutations, str::eq)?;
    Ok(options)
}

fn check_constraints(options @ Options { thresholds, .. }: &Options) -> Result<()> {
    let scores = [thresholds.high, thresholds.low, thresholds.r#break.unwrap_or(0.0)];
    let timeouts = [options.timeout_factor, options.timeout_ms, options.dry_run_timeout_minutes];
    let constraints = [
        (options.retest_oldest.is_none() || options.incremental, "\"retestOldest\" needs \"incremental\"."),
        (options.max_alive != Some(0), "\"maxAlive\" must be a number from 1 up."),
        (options.since.is_none() || options.diff.is_none(), "\"since\" cannot be combined with a diff. Omit one."),
        (scores.iter().all(|score| (0.0..=100.0).contains(score)), "\"thresholds\" must be between 0 and 100."),
        (thresholds.high >= thresholds.low, "\"thresholds.high\" must not be below \"thresholds.low\"."),
        (
            timeouts.iter().all(|value| (0.0..1e9).contains(value)),
            "\"timeoutFactor\", \"timeoutMS\" and \"dryRunTimeoutMinutes\" must be between 0 and 1,000,000,000.",
        ),
        (
            !options.ignore_static || options.coverage_analysis == CoverageAnalysis::PerTest,
            "\"ignoreStatic\" needs \"coverageAnalysis\": \"perTest\".",
        ),
    ];
    let violation = constraints.iter().find(|(is_satisfied, _)| !is_satisfied);
    violation.map_or(Ok(()), |(_, message)| Err(Error::Config(format!("The option {message}"))))
}

fn check_mutator_names(option: &str, names: &[String], is_equal: fn(&str, &str) -> bool) -> Result<()> {
    let Some(name) = names.iter().find(|name| !mutators::get_names().any(|known| is_equal(known, name))) else {
        return Ok(());
    };
    let suggestion = suggest_name(name, mutators::get_names());
    let known = Vec::from_iter(mutators::get_names()).join(", ");
    Err(Error::Config(format!("hotmut does not support \"{name}\" in \"{option}\".{suggestion} It has: {known}.")))
}

pub fn list_property_names(schema: &Value) -> impl Iterator<Item = &str> {
    schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys().map(String::as_str))
}

/// Returns ` Did you mean "…"?` with the candidate most similar to `name`, or an empty string if none is similar.
pub fn suggest_name<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    let get_distance = |candidate: &str| strsim::damerau_levenshtein(&name.to_lowercase(), &candidate.to_lowercase());
    let nearest = candidates.map(|candidate| (get_distance(candidate), candidate)).min();
    let nearest = nearest.filter(|(distance, candidate)| *distance <= (candidate.len() / 3).max(2));
    nearest.map_or(String::new(), |(_, candidate)| format!(" Did you mean \"{candidate}\"?"))
}
