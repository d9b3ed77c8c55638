//! Converts UTF-8 offsets to the lines and UTF-16 columns that reports use.

use oxc_span::Span;
use oxc_syntax::line_terminator::is_line_terminator;

use crate::model::{Location, Position};

pub struct LineIndex {
    line_starts: Vec<u32>,
    /// For each non-ASCII character: its end offset, and the number of bytes minus UTF-16 code units up to there.
    excess_bytes: Vec<(u32, u32)>,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let mut index = Self { line_starts: vec![0], excess_bytes: vec![(0, 0)] };
        let mut excess = 0;
        for (offset, character) in text.char_indices() {
            let end = offset + character.len_utf8();
            if !character.is_ascii() {
                excess += (character.len_utf8() - character.len_utf16()) as u32;
                index.excess_bytes.push((end as u32, excess));
            }
            if is_line_terminator(character) && !text[offset..].starts_with("\r\n") {
                index.line_starts.push(end as u32);
            }
        }
        index
    }

    pub fn get_position(&self, offset: u32) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        Position { line: line as u32, column: self.to_utf16(offset) - self.to_utf16(self.line_starts[line - 1]) + 1 }
    }

    pub fn get_location(&self, span: Span) -> Location {
        Location { start: self.get_position(span.start), end: self.get_position(span.end) }
    }

    /// Splits the lines that `location` overlaps into the text before, inside and after `location`.
    pub fn split_around<'t>(&self, text: &'t str, location: Location) -> [&'t str; 3] {
        let line_start = |line| self.line_starts.get(line as usize - 1).map_or(text.len(), |&start| start as usize);
        let [start, end] = [location.start, location.end].map(|position| {
            let mut offsets = (line_start(position.line)..text.len()).filter(|&offset| text.is_char_boundary(offset));
            offsets.find(|&offset| self.get_position(offset as u32) >= position).unwrap_or(text.len())
        });
        let (first, last) = (line_start(location.start.line), line_start(location.end.line + 1));
        [&text[first..start], &text[start..end], &text[end..last]]
    }

    fn to_utf16(&self, offset: u32) -> u32 {
        offset - self.excess_bytes[self.excess_bytes.partition_point(|&(end, _)| end <= offset) - 1].1
    }
}

#[test]
fn counts_utf16_columns_and_crlf_as_one_line_break() {
    let text = "é\r\n🙂x\ry";
    let find_position = |needle| LineIndex::new(text).get_position(text.find(needle).unwrap() as u32);
    assert_eq!(find_position('x'), Position { line: 2, column: 3 });
    assert_eq!(find_position('y'), Position { line: 3, column: 1 });
}
