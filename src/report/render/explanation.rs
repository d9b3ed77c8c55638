//! An explanation as terminal text.

use anstyle::AnsiColor::{Cyan, Green, Red, Yellow};

use crate::model::{Location, Status, ValueSample};
use crate::report::excerpt::truncate_text;
use crate::report::{Explanation, RunContext, TestLocation, pluralize, sanitize_message, sanitize_name, sanitize_text};

const MAX_LINE_LENGTH: usize = 1000;
const MAX_LIST_ITEMS: usize = 10;
/// For each side of the diff.
const MAX_DIFF_LINES: u32 = 25;

impl Explanation {
    /// Renders only the mutant's location, edit and verdict.
    pub fn render_verdict(&self, context: &RunContext) -> String {
        self.render_mutant(false, context)
    }

    pub fn render_details(&self, context: &RunContext) -> String {
        let mut text = self.render_mutant(true, context) + &render_samples(&self.values);
        if self.status.is_undetected() {
            text += &render_tests("Covered by", &self.tests, &self.values);
            text += &render_tests("The enclosing code is covered by", &self.nearest_tests, &[]);
            let files = pluralize(self.loaded_by.len(), "test file");
            let title = format!("It runs outside the tests, such as while modules load, for {files}");
            text += &render_list(&title, self.loaded_by.clone());
            text += &format!("\nAfter changing the tests: hotmut run --mutant {}\n", self.id);
        }
        text
    }

    fn render_mutant(&self, is_detailed: bool, context: &RunContext) -> String {
        let Location { start, end } = self.location;
        let location =
            context.colorize(Cyan, &sanitize_name(&format!("{}:{}:{}", self.file, start.line, start.column)));
        let function = self.function.as_ref().map_or(String::new(), |name| format!(", in {}", sanitize_name(name)));
        let color = if self.status.is_detected() { Green } else { Yellow };
        let status = context.colorize(color, &format!("{:?}", self.status));
        let mut text = format!("Mutant {}: {status}\n{location} {}{function}\n\n", self.id, self.mutator);
        let width = self.source_lines.last().map_or(0, |(number, _)| number.to_string().len());
        let format_line = |sign: char, number: &str, line: &str| {
            sanitize_text(&format!("{sign} {number:>width$} | {}", truncate_text(line, MAX_LINE_LENGTH)))
        };
        let cutoff = start.line + MAX_DIFF_LINES;
        for &(number, ref line) in &self.source_lines {
            let is_mutated = (start.line..=end.line).contains(&number);
            if number == cutoff && number < end.line {
                text += &(format_line('-', "", "…") + "\n");
            } else if is_mutated && number <= cutoff {
                text += &(context.colorize(Red, &format_line('-', &number.to_string(), line)) + "\n");
            } else if !is_mutated && is_detailed {
                text += &(format_line(' ', &number.to_string(), line) + "\n");
            }
            if number == end.line {
                let lines = self.mutated_lines.lines().take(MAX_DIFF_LINES as usize);
                text.extend(lines.map(|line| context.colorize(Green, &format_line('+', "", line)) + "\n"));
            }
        }
        // The reason of a kill is the test's own failure message.
        let reason = self.status_reason.as_deref().filter(|_| is_detailed || self.status != Status::Killed);
        text.extend(reason.map(|reason| format!("\n{}\n", sanitize_message(reason))));
        text + &render_tests("Killed by", &self.killed_by, &[])
    }
}

fn render_samples(samples: &[ValueSample]) -> String {
    let mut text = String::new();
    for (differs, title) in [(true, "changes"), (false, "does not change")] {
        for (index, sample) in samples.iter().filter(|sample| sample.differs == differs).enumerate() {
            text.extend((index == 0).then(|| format!("\nValues that the mutant {title}:\n")));
            text += &format!("  {}\n", sanitize_name(sample.test.as_deref().unwrap_or("(outside the tests)")));
            text.extend((!sample.inputs.is_empty()).then(|| format!("    given     {}\n", sample.inputs)));
            let mutant = sample.mutant.as_deref().unwrap_or("(no value: it throws, or is not evaluated)");
            text += &format!("    original  {}\n    mutant    {mutant}\n", sample.original);
        }
    }
    sanitize_message(&text)
}

/// Tests with a changed value in `samples` come first, then the other tests with a sample.
fn render_tests(title: &str, tests: &[TestLocation], samples: &[ValueSample]) -> String {
    let mut tests = Vec::from_iter(tests);
    tests.sort_by_key(|test| {
        let test_samples = samples.iter().filter(|sample| sample.test.as_ref() == Some(&test.name));
        std::cmp::Reverse(test_samples.map(|sample| sample.differs).max())
    });
    let format_test = |TestLocation { name, file, line }: &TestLocation| {
        format!("{file}{}  {name}", line.map(|line| format!(":{line}")).unwrap_or_default())
    };
    render_list(&format!("{title} {}", pluralize(tests.len(), "test")), tests.into_iter().map(format_test).collect())
}

fn render_list(title: &str, mut items: Vec<String>) -> String {
    if items.len() > MAX_LIST_ITEMS {
        let note = format!("and {} more, which --json lists", items.len() - MAX_LIST_ITEMS);
        items.splice(MAX_LIST_ITEMS.., [note]);
    }
    let lines: String = items.iter().map(|item| format!("  {}\n", sanitize_name(item.trim()))).collect();
    if items.is_empty() { lines } else { format!("\n{title}:\n{lines}") }
}
