//! Derives a flag for each option from the keywords `flag`, `flagSyntax` and `short` in its schema.

use clap::{Arg, ArgAction, ArgMatches};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::config::{SCHEMA, Settings};
use crate::glob::split_outside_groups;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Syntax {
    /// True without a value. Its value can only be `true` or `false`.
    Switch,
    Text,
    /// JSON if it parses, and text otherwise.
    Scalar,
    /// Case-insensitive text, in which `true`, `1`, `false` and `0` are booleans.
    LenientBoolean,
    CommaSeparated,
    SpaceSeparated,
}

pub struct Flag {
    /// The option's name, or `group.name`.
    pub name: String,
    schema: &'static Value,
    syntax: Syntax,
    short: Option<char>,
}

pub fn list_flags() -> Vec<Flag> {
    let list_properties = |schema: &'static Value| schema["properties"].as_object().into_iter().flatten();
    let mut flags = Vec::new();
    for (name, schema) in list_properties(&SCHEMA) {
        if schema["properties"].is_null() && schema["flag"] != false {
            flags.push(Flag::new(name.clone(), schema));
        }
        flags.extend(list_properties(schema).map(|(key, schema)| Flag::new(format!("{name}.{key}"), schema)));
    }
    // Deprecated options have no schema, and their flags are hidden.
    flags.push(Flag { name: "files".into(), schema: &Value::Null, syntax: Syntax::CommaSeparated, short: Some('f') });
    flags.push(Flag::new("maxConcurrentTestRunners".into(), &Value::Null));
    flags
}

/// The options that `flags` have set.
pub fn read_overrides(flags: &[Flag], matches: &ArgMatches) -> Settings {
    let mut overrides = Settings::new();
    for flag in flags {
        let Some(value) = flag.read_value(matches) else { continue };
        match flag.name.split_once('.') {
            Some((group, key)) => overrides.entry(group).or_insert(json!({}))[key] = value,
            None => drop(overrides.insert(flag.name.clone(), value)),
        }
    }
    overrides
}

/// Rewrites `--switch false` to `--switch=false`, the only form in which a value cannot be mistaken for the config file.
pub fn attach_switch_values(flags: &[Flag], args: impl IntoIterator<Item = String>) -> Vec<String> {
    let is_switch = |arg: &str| {
        flags.iter().any(|flag| flag.syntax == Syntax::Switch && arg.strip_prefix("--") == Some(&flag.name))
    };
    let (mut args, mut output) = (args.into_iter().peekable(), Vec::new());
    while let Some(arg) = args.next() {
        let value = args.next_if(|value| value.parse::<bool>().is_ok() && is_switch(&arg));
        output.push(value.map(|value| format!("{arg}={value}")).unwrap_or(arg));
    }
    output
}

impl Flag {
    fn new(name: String, schema: &'static Value) -> Self {
        let default_syntax = match schema["type"].as_str().or(schema["type"][0].as_str()) {
            Some("array") => Syntax::CommaSeparated,
            Some("string") => Syntax::Text,
            Some("boolean") => Syntax::Switch,
            _ => Syntax::Scalar,
        };
        let syntax = Syntax::deserialize(&schema["flagSyntax"]).unwrap_or(default_syntax);
        Self { name, schema, syntax, short: char::deserialize(&schema["short"]).ok() }
    }

    pub fn to_arg(&self) -> Arg {
        let help = self.schema["description"].as_str();
        let arg = Arg::new(&self.name).short(self.short).hide(help.is_none()).help(help.unwrap_or_default());
        let arg = match self.schema["flag"].as_str() {
            Some(long) => arg.long(long).alias(&self.name),
            None => arg.long(&self.name),
        };
        match self.syntax {
            Syntax::Switch => {
                let arg = arg.num_args(0..=1).require_equals(true).default_missing_value("true");
                arg.value_name("bool")
                    .value_parser(["true", "false"])
                    .hide_possible_values(true)
                    .overrides_with(&self.name)
            }
            Syntax::SpaceSeparated => arg.action(ArgAction::Append).value_name("flags").allow_hyphen_values(true),
            Syntax::CommaSeparated => arg.action(ArgAction::Append).value_name("a,b"),
            Syntax::Text | Syntax::Scalar | Syntax::LenientBoolean => arg.value_name("value"),
        }
    }

    /// Whether the flag's value can be a glob.
    pub fn accepts_glob(&self) -> bool {
        matches!(self.syntax, Syntax::CommaSeparated | Syntax::Scalar)
    }

    fn read_value(&self, matches: &ArgMatches) -> Option<Value> {
        let texts = matches.get_many::<String>(&self.name)?;
        let text = texts.clone().next()?;
        Some(match self.syntax {
            Syntax::Text => json!(text),
            Syntax::Switch | Syntax::Scalar => serde_json::from_str(text).unwrap_or_else(|_| json!(text)),
            Syntax::LenientBoolean => match text.to_lowercase().as_str() {
                "false" | "0" => json!(false),
                "true" | "1" => json!(true),
                text => json!(text),
            },
            Syntax::CommaSeparated => {
                texts.flat_map(|text| split_outside_groups(text, ',')).filter(|item| !item.is_empty()).collect()
            }
            Syntax::SpaceSeparated => texts.flat_map(|text| text.split_whitespace()).collect(),
        })
    }
}
