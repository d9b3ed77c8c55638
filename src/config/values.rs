//! The types of the options' values.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::model::Shard;

macro_rules! option_enums {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        #[schemars(inline)]
        $item
    )*};
}

option_enums! {
    #[derive(Copy, Default)]
    pub enum CoverageAnalysis { Off, All, #[default] PerTest }

    #[derive(Copy, Default, Eq, PartialOrd, Ord)]
    pub enum LogLevel { Trace, Debug, #[default] Info, Warn, Error, Fatal, Off }

    #[derive(Copy, Default)]
    pub enum JestProjectType { #[default] Custom, #[serde(rename = "create-react-app")] CreateReactApp }

    #[derive(Copy, Default)]
    pub enum KarmaProjectType { #[default] Custom, #[serde(rename = "angular-cli")] AngularCli }

    #[derive(Copy, Default)]
    pub enum ReportType { #[default] Full, MutationScore }

    pub enum Always { Always }

    #[serde(untagged, expecting = "expected true, false or \"always\"")]
    pub enum CleanTempDir { Flag(bool), Always(Always) }

    #[serde(untagged, expecting = "expected true, false or a glob")]
    pub enum FlagOrGlob { Flag(bool), Glob(String) }

    #[serde(untagged)]
    pub enum NumberOrText { Number(u32), Text(String) }

    #[serde(untagged, expecting = "expected a string or a list of strings")]
    pub enum TextOrList { Text(String), List(Vec<String>) }

    #[serde(untagged, expecting = "expected true, false or an object of them")]
    pub enum Warnings { All(bool), Each(BTreeMap<String, bool>) }
}

impl Warnings {
    pub fn allows(&self, name: &str) -> bool {
        match self {
            Self::All(is_allowed) => *is_allowed,
            Self::Each(by_name) => by_name.get(name) != Some(&false),
        }
    }
}

/// Maps an empty string to `None`, so that a flag can unset the config file's value.
pub(super) fn deserialize_non_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.filter(|text| !text.is_empty()))
}

/// Joins a list with commas.
pub(super) fn deserialize_comma_separated<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    Ok(Option::<TextOrList>::deserialize(deserializer)?.map(|value| match value {
        TextOrList::Text(text) => text,
        TextOrList::List(items) => items.join(","),
    }))
}

/// A value that is parsed at deserialization, and serializes as the user specified it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Parsed<T> {
    #[serde(skip_serializing)]
    pub value: T,
    source: Value,
}

pub trait ParseOption: Sized {
    /// Completes the error message `The option "name" must be …`.
    const EXPECTED: &str;

    fn parse_option(source: &Value) -> Option<Self>;
}

impl<'de, T: ParseOption> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let source = Value::deserialize(deserializer)?;
        let create_error = || serde::de::Error::custom(format!("must be {}", T::EXPECTED));
        Ok(Self { value: T::parse_option(&source).ok_or_else(create_error)?, source })
    }
}

/// A number of items, or a percentage of their total.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Amount {
    Count(usize),
    Percentage(f64),
}

impl ParseOption for Amount {
    const EXPECTED: &str = "a number, or a percentage such as \"10%\"";

    fn parse_option(source: &Value) -> Option<Self> {
        let Some(text) = source.as_str() else { return parse_count(source).map(Self::Count) };
        let percentage = text.strip_suffix('%')?.parse().ok()?;
        (0.0..=100.0).contains(&percentage).then_some(Self::Percentage(percentage))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WorkerCount(pub usize);

impl ParseOption for WorkerCount {
    const EXPECTED: &str = "a number from 1 up, or a percentage such as \"50%\"";

    fn parse_option(source: &Value) -> Option<Self> {
        match Amount::parse_option(source)? {
            Amount::Count(count) => (count > 0).then_some(Self(count)),
            Amount::Percentage(percentage) => {
                Some(Self(((count_cores() as f64 * percentage / 100.0).round() as usize).max(1)))
            }
        }
    }
}

/// The number of verdicts to check by a source edit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AuditCount(pub usize);

impl ParseOption for AuditCount {
    const EXPECTED: &str = "a number or \"all\"";

    fn parse_option(source: &Value) -> Option<Self> {
        if source == "all" { Some(Self(usize::MAX)) } else { parse_count(source).map(Self) }
    }
}

impl ParseOption for Duration {
    const EXPECTED: &str = "a time with a unit, such as \"10m\" or \"10 minutes\"";

    fn parse_option(source: &Value) -> Option<Self> {
        humantime::parse_duration(source.as_str()?).ok()
    }
}

impl ParseOption for Shard {
    const EXPECTED: &str = "i/n with i from 1 to n, such as \"2/4\"";

    fn parse_option(source: &Value) -> Option<Self> {
        Self::parse(source.as_str()?)
    }
}

fn parse_count(source: &Value) -> Option<usize> {
    u32::deserialize(source).ok().map(|count| count as usize)
}

/// Respects a container's CPU quota and the affinity mask.
pub(super) fn count_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
