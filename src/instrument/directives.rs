//! Interprets `// Stryker disable` and `// Stryker restore` comments. `hotmut` is an alias for `Stryker`.

use std::collections::HashMap;

use crate::mutators;
use crate::syntax::{LineIndex, SyntaxTree};

/// The line of a directive without `next-line`. Real lines are 1-based.
const ALL_LINES: u32 = 0;

struct Directive {
    /// The reason for `disable`, or `None` for `restore`.
    reason: Option<String>,
    mutators: Vec<String>,
    is_next_line: bool,
}

#[derive(Default)]
pub struct Directives {
    /// By the offset of the following token. A directive takes effect only if a node starts there.
    pending: HashMap<u32, Vec<Directive>>,
    /// The sequence number and reason of the latest directive, by lowercase mutator name and line.
    active: HashMap<(String, u32), (usize, Option<String>)>,
    activated_count: usize,
    pub warnings: Vec<String>,
}

impl Directives {
    pub fn new(tree: &SyntaxTree, lines: &LineIndex) -> Self {
        let mut directives = Self::default();
        let is_known =
            |name: &str| name == "all" || mutators::get_names().any(|known| known.eq_ignore_ascii_case(name));
        for comment in tree.semantic.comments() {
            let Some(directive) = parse_directive(tree.slice(comment.content_span())) else { continue };
            for name in directive.mutators.iter().filter(|name| !is_known(name)) {
                let (path, line) = (tree.input.path, lines.get_position(comment.span.start).line);
                directives.warnings.push(format!("{path}:{line}: unknown mutator \"{name}\" in the comment."));
            }
            directives.pending.entry(tree.skip_trivia(comment.span.end)).or_default().push(directive);
        }
        directives
    }

    /// Activates the directives that precede a node starting at `offset`.
    pub fn activate_at(&mut self, offset: u32, lines: &LineIndex) {
        if self.pending.is_empty() {
            return;
        }
        for directive in self.pending.remove(&offset).unwrap_or_default() {
            let line = if directive.is_next_line { lines.get_position(offset).line } else { ALL_LINES };
            self.activated_count += 1;
            for name in directive.mutators {
                self.active.insert((name, line), (self.activated_count, directive.reason.clone()));
            }
        }
    }

    pub fn deactivate_all(&mut self) {
        self.active.clear();
    }

    pub fn get_ignore_reason(&self, mutator: &str, line: u32) -> Option<String> {
        if self.active.is_empty() {
            return None;
        }
        let names = [mutator.to_ascii_lowercase(), "all".to_owned()];
        let keys = names.iter().flat_map(|name| [(name.clone(), ALL_LINES), (name.clone(), line)]);
        keys.filter_map(|key| self.active.get(&key)).max_by_key(|(sequence_number, _)| sequence_number)?.1.clone()
    }
}

fn parse_directive(comment: &str) -> Option<Directive> {
    let rest = comment.strip_prefix(char::is_whitespace).unwrap_or(comment);
    let (verb, rest) = rest.strip_prefix("Stryker ").or_else(|| rest.strip_prefix("hotmut "))?.split_once(' ')?;
    let (is_next_line, rest) = rest.strip_prefix("next-line ").map_or((false, rest), |rest| (true, rest));
    let suffix = rest.trim_start_matches(|next: char| next.is_ascii_alphabetic() || ", ".contains(next));
    let mutators = rest[..rest.len() - suffix.len()].split(',').map(|name| name.trim().to_ascii_lowercase()).collect();
    let reason = suffix.strip_prefix(':').and_then(|reason| reason.lines().next()).map(str::trim);
    let reason = match verb {
        "disable" => Some(reason.filter(|reason| !reason.is_empty()).unwrap_or("Ignored using a comment").to_owned()),
        "restore" => None,
        _ => return None,
    };
    Some(Directive { reason, mutators, is_next_line })
}
