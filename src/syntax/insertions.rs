//! Inserts text around and inside nodes without removing any source text.

use std::cmp::Reverse;

use oxc_span::Span;

use super::tree::Node;

/// Orders the insertions at one offset: closing text before opening text, then by node index and insertion index.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Nesting {
    Close(Reverse<(usize, usize)>),
    Open((usize, usize)),
}

/// Inserted texts nest like their nodes. For one node, the first insertion is outermost.
#[derive(Default)]
pub struct Insertions(Vec<(u32, Nesting, String)>);

impl Insertions {
    pub fn wrap(&mut self, node: Node, span: Span, prefix: impl Into<String>, suffix: impl Into<String>) {
        self.open(node, span.start, prefix);
        self.close(node.index(), span.end, suffix);
    }

    pub fn open(&mut self, node: Node, offset: u32, text: impl Into<String>) {
        self.0.push((offset, Nesting::Open((node.index(), self.0.len())), text.into()));
    }

    pub fn close(&mut self, node_index: usize, offset: u32, text: impl Into<String>) {
        self.0.push((offset, Nesting::Close(Reverse((node_index, self.0.len()))), text.into()));
    }

    pub fn apply(&mut self, source: &str) -> String {
        self.0.sort_unstable();
        let inserted_bytes: usize = self.0.iter().map(|(.., text)| text.len()).sum();
        let (mut output, mut cursor) = (String::with_capacity(source.len() + inserted_bytes), 0);
        for (offset, _, text) in &self.0 {
            output.extend([&source[cursor..*offset as usize], text]);
            cursor = *offset as usize;
        }
        output + &source[cursor..]
    }
}
