//! Reads the `test` script without running it, for a config that names its runner and for the store.

use std::collections::BTreeMap;

use serde_json::Value;

use super::observation::{Invocation, RunnerProgram};

/// Limits the search through scripts that call each other.
const MAX_SCRIPT_DEPTH: u8 = 5;

/// The scripts that `test` may run: those that a reached script names, in full or by the part before a colon.
pub fn list_reachable_scripts(scripts: &Value) -> BTreeMap<&str, &str> {
    let all = scripts.as_object().into_iter().flatten().filter_map(|(name, text)| Some((&**name, text.as_str()?)));
    let (mut reached, mut words) = (BTreeMap::new(), Vec::new());
    loop {
        let is_reached = |(name, _): &(&str, &str)| {
            let names = [*name, name.trim_prefix("pre"), name.trim_prefix("post")];
            let is_named = |name: &&str| *name == "test" || words.contains(&name.split(':').next().unwrap_or(name));
            !reached.contains_key(name) && names.iter().any(is_named)
        };
        let Some((name, text)) = all.clone().find(is_reached) else { return reached };
        reached.insert(name, text);
        words.extend(text.split(|character: char| !character.is_alphanumeric() && !"-_.".contains(character)));
    }
}

/// Whether `test` has no hooks, and no shell syntax that starts a second command.
pub fn is_single_step(scripts: &Value) -> bool {
    let is_simple = scripts["test"].as_str().is_some_and(|text| !text.contains(['&', ';', '|', '`', '(', '\n']));
    is_simple && scripts["pretest"].is_null() && scripts["posttest"].is_null()
}

/// The first step of `test` that starts one of `programs`. The steps after a mutation tester are not tests.
pub fn find_invocation(scripts: &Value, programs: &[RunnerProgram]) -> Option<Invocation> {
    let is_mutation_tester = |word: &String| ["stryker", "hotmut"].contains(&get_program_name(word));
    let mut steps = list_steps(scripts, "test", 0).into_iter().take_while(|step| !step.iter().any(is_mutation_tester));
    steps.find_map(|step| programs.iter().find_map(|program| parse_step(&step, program)))
}

/// The words of each command. A call of another script is replaced by its commands, after the caller's assignments.
fn list_steps(scripts: &Value, name: &str, depth: u8) -> Vec<Vec<String>> {
    let words = scripts[name].as_str().filter(|_| depth < MAX_SCRIPT_DEPTH).and_then(shlex::split).unwrap_or_default();
    let expand = |step: &[String]| match get_called_script(step) {
        None => vec![step.to_vec()],
        Some(called_script) => {
            let assignments = step.iter().filter(|word| parse_assignment(word).is_some()).cloned();
            let steps = list_steps(scripts, called_script, depth + 1).into_iter();
            steps.map(|called_step| assignments.clone().chain(called_step).collect()).collect()
        }
    };
    words.split(|word| ["&&", "||", ";", "|"].contains(&word.as_str())).flat_map(expand).collect()
}

fn parse_assignment(word: &str) -> Option<(&str, &str)> {
    let is_name_byte = |byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_');
    word.split_once('=').filter(|(name, _)| !name.is_empty() && name.bytes().all(is_name_byte))
}

/// The script's name in a command such as `npm run unit` or `yarn test:unit`.
fn get_called_script(words: &[String]) -> Option<&str> {
    let manager_index = words.iter().position(|word| ["npm", "pnpm", "yarn"].contains(&word.as_str()))?;
    let args = match &words[manager_index + 1..] {
        [subcommand, args @ ..] if subcommand == "run" || subcommand == "run-script" => args,
        args @ [script, ..] if script.contains(':') => args,
        _ => return None,
    };
    args.iter().find(|arg| !arg.starts_with('-')).map(String::as_str)
}

fn get_program_name(path: &str) -> &str {
    let file_name = path.rsplit('/').next().unwrap_or(path);
    file_name.trim_start_matches('_').trim_end_matches(".js").trim_end_matches(".mjs")
}

fn parse_step(words: &[String], program: &RunnerProgram) -> Option<Invocation> {
    let starts_program = |&index: &usize| {
        get_program_name(&words[index]) == program.name
            && program.subcommand.is_none_or(|subcommand| words.get(index + 1).is_some_and(|word| word == subcommand))
    };
    let index = (0..words.len()).find(starts_program)?;
    // Only a shell could expand a value that contains `$`.
    let assignments = words.iter().filter_map(|word| parse_assignment(word)).filter(|(_, value)| !value.contains('$'));
    Some(Invocation {
        package: program.package.to_owned(),
        env: assignments.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        node_args: words[..index].iter().skip_while(|word| get_program_name(word) != "node").skip(1).cloned().collect(),
        args: words[index + 1..].iter().take_while(|word| !word.contains('>')).cloned().collect(),
        ..Invocation::default()
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Formats the environment, Node flags, package and arguments of the runner's command in `script`.
    fn parse(script: &str) -> Option<String> {
        let scripts = json!({ "test": script, "a:b": "c8 mocha -r x 'a b/*.js'", "loop": "npm run loop" });
        let programs = [("mocha", None), ("jest", None), ("ng", Some("test"))]
            .map(|(name, subcommand)| RunnerProgram { package: name, name, subcommand });
        let Invocation { env, node_args, package, args, .. } = find_invocation(&scripts, &programs)?;
        Some(format!("{env:?} {node_args:?} {package} {args:?}").replace('"', ""))
    }

    #[test]
    fn follows_calls_of_other_scripts() {
        assert_eq!(parse("eslint . && TZ=UTC npm run a:b").unwrap(), "{TZ: UTC} [] mocha [-r, x, a b/*.js]");
        assert_eq!(parse("yarn a:b"), parse("npm run-script -s a:b"));
        assert_eq!(parse("yarn jest > log").unwrap(), "{} [] jest []");
    }

    #[test]
    fn separates_node_flags_from_runner_arguments() {
        assert_eq!(parse("node -r x node_modules/jest/bin/jest.js -c j").unwrap(), "{} [-r, x] jest [-c, j]");
    }

    #[test]
    fn requires_the_subcommand_of_a_program() {
        assert_eq!(parse("ng lint && ng test app").unwrap(), "{} [] ng [test, app]");
    }

    #[test]
    fn ignores_the_steps_after_a_mutation_tester() {
        assert_eq!(parse("stryker run && mocha verify.js"), None);
        assert_eq!(parse("mocha a && npx hotmut").unwrap(), "{} [] mocha [a]");
    }

    #[test]
    fn terminates_on_a_recursive_script() {
        assert_eq!(parse("npm run loop"), None);
    }

    #[test]
    fn lists_hooks_and_scripts_that_a_pattern_may_select() {
        let scripts = json!({ "test": "run-s 'unit:*'", "unit:a": "jest", "pretest": "npm run build", "build": "tsc",
            "postbuild": "cp a b", "start": "node ." });
        let names = Vec::from_iter(list_reachable_scripts(&scripts).into_keys());
        assert_eq!(names, ["build", "postbuild", "pretest", "test", "unit:a"]);
    }
}
