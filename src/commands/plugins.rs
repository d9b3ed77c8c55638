//! The checks of the options that are possible only after the plugins have loaded.

use serde::Deserialize;

use crate::config::{Options, SCHEMA, list_property_names, suggest_name};
use crate::error::{Error, Result};
use crate::{report, runner};

/// What the modules in `plugins` and `appendPlugins` export.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LoadedPlugins {
    plugins: Vec<Plugin>,
    /// The top-level settings that the modules' schemas declare.
    setting_names: Vec<String>,
    /// One for each module that failed to load.
    warnings: Vec<String>,
}

#[derive(Debug, Deserialize)]
struct Plugin {
    kind: String,
    name: String,
}

impl LoadedPlugins {
    /// Fails unless every reporter, runner, checker and ignorer in `options` is built in or provided by a plugin.
    pub fn check_names(&self, options: &Options) -> Result<()> {
        let runner_names = runner::list_runner_names().collect();
        self.check_option("Reporter", "reporters", &options.reporters, report::list_reporter_names().collect())?;
        self.check_option("TestRunner", "testRunner", options.test_runner.as_slice(), runner_names)?;
        self.check_option("Checker", "checkers", &options.checkers, vec!["typescript"])?;
        self.check_option("Ignore", "ignorers", &options.ignorers, vec!["angular"])
    }

    fn check_option(&self, kind: &str, option: &str, names: &[String], built_in_names: Vec<&str>) -> Result<()> {
        let plugin_names = self.plugins.iter().filter(|plugin| plugin.kind == kind).map(|plugin| plugin.name.as_str());
        let available: Vec<_> = built_in_names.into_iter().chain(plugin_names).collect();
        let is_available = |name: &str| available.iter().any(|other| other.to_lowercase() == name.to_lowercase());
        let Some(name) = names.iter().find(|name| !is_available(name)) else { return Ok(()) };
        let causes: String = self.warnings.iter().map(|warning| format!("\n{warning}")).collect();
        Err(Error::Config(format!(
            "Nothing provides \"{name}\" in \"{option}\".{} There are: {}. \
             For another, install the package that has that {kind} plugin and name it in \"appendPlugins\".{causes}",
            suggest_name(name, available.iter().copied()),
            available.join(", ")
        )))
    }

    /// `unknown_names` are the top-level settings that are not options of hotmut. `omitted_paths` are the paths of the
    /// values that JSON cannot represent.
    pub fn list_warnings(&self, options: &Options, unknown_names: &[String], omitted_paths: &[String]) -> Vec<String> {
        let mut warnings = self.warnings.clone();
        let undeclared_names = unknown_names.iter().filter(|name| !self.setting_names.contains(name));
        for name in undeclared_names.filter(|_| options.warnings.allows("unknownOptions")) {
            let candidates = list_property_names(&SCHEMA).chain(self.setting_names.iter().map(String::as_str));
            warnings.push(format!("Unknown option \"{name}\".{}", suggest_name(name, candidates)));
        }
        if let [path, other_paths @ ..] = omitted_paths
            && options.warnings.allows("unserializableOptions")
        {
            let others =
                if other_paths.is_empty() { String::new() } else { format!(" (and {} more)", other_paths.len()) };
            warnings.push(format!(
                "The option \"{path}\"{others} contains a function or a cycle, which only reporter plugins can receive. \
                 Put such settings in the test runner's own config file, or set \"warnings.unserializableOptions\" to false."
            ));
        }
        warnings
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn create_plugins() -> LoadedPlugins {
        let plugins = vec![Plugin { kind: "Reporter".into(), name: "Chat".into() }];
        LoadedPlugins { plugins, setting_names: vec!["chat".into()], warnings: vec!["Load error.".into()] }
    }

    #[test]
    fn requires_a_plugin_of_the_matching_kind_for_each_name() {
        let check = |options: Value| create_plugins().check_names(&serde_json::from_value(options).unwrap());
        assert!(check(json!({ "reporters": ["chat", "HTML"] })).is_ok());
        assert!(check(json!({ "reporters": ["htlm"] })).unwrap_err().to_string().contains("Did you mean \"html\"?"));
        for options in
            [json!({ "testRunner": "chat" }), json!({ "checkers": ["chat"] }), json!({ "ignorers": ["chat"] })]
        {
            let error = check(options).unwrap_err().to_string();
            assert!(error.contains("install the package") && error.ends_with("Load error."), "{error}");
        }
    }

    #[test]
    fn warns_of_settings_that_no_schema_declares() {
        let unknown_names = ["chat", "chap", "testrunner"].map(String::from);
        let expected = [
            "Load error.",
            "Unknown option \"chap\". Did you mean \"chat\"?",
            "Unknown option \"testrunner\". Did you mean \"testRunner\"?",
        ];
        assert_eq!(create_plugins().list_warnings(&Options::default(), &unknown_names, &[]), expected);
    }
}
