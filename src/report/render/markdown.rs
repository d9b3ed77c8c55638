//! Blocks as GitHub Flavored Markdown. Text from the project appears only in code, where markup and mentions are inert.

use super::block::{Block, Cell, Table};
use crate::report::excerpt::{join_lines, truncate_text};
use crate::report::sanitize_text;

const MAX_CODE_LENGTH: usize = 240;
const MIN_ROW_BYTES: usize = 8;

/// `max_rows` applies to each table, and to all listings together.
pub fn render_markdown(blocks: &[Block], max_rows: usize) -> String {
    let (mut text, mut remaining_rows, mut omitted_count) = (String::new(), max_rows, 0);
    for (index, block) in blocks.iter().enumerate() {
        match block {
            Block::Heading(title) => text += &format!("### {title}\n\n"),
            Block::Paragraph(paragraph) => text += &format!("{paragraph}\n\n"),
            Block::Command(command) => text += &render_code_block("sh", command),
            Block::Table(table) => text += &render_table(table, max_rows),
            Block::Listing(path, lines) => {
                let (shown, omitted) = lines.split_at(remaining_rows.min(lines.len()));
                remaining_rows -= shown.len();
                omitted_count += omitted.len();
                if !shown.is_empty() {
                    let lines =
                        Vec::from_iter(shown.iter().map(|line| truncate_text(&line.to_string(), MAX_CODE_LENGTH)));
                    text += &format!("{}\n\n{}", render_code(path), render_code_block("diff", &lines.join("\n")));
                }
                if !matches!(blocks.get(index + 1), Some(Block::Listing(..))) {
                    text += &render_omitted_count(std::mem::take(&mut omitted_count));
                }
            }
            Block::Chart(_) => {}
        }
    }
    text
}

/// Calls `render` with decreasing row limits until the result fits. A byte limit also satisfies a character limit.
pub fn fit_to_size(max_bytes: usize, render: impl Fn(usize) -> String) -> String {
    let mut max_rows = max_bytes / MIN_ROW_BYTES;
    loop {
        let text = render(max_rows);
        if text.len() <= max_bytes || max_rows == 0 {
            return text;
        }
        max_rows = max_rows * 4 / 5;
    }
}

pub fn render_omitted_count(count: usize) -> String {
    if count == 0 { String::new() } else { format!("{count} more omitted to fit GitHub's size limit.\n\n") }
}

pub fn render_code(text: &str) -> String {
    let text = truncate_text(&sanitize_text(&join_lines(text)), MAX_CODE_LENGTH);
    let fence = create_fence(&text, 1);
    // Parsers strip one space from each end.
    let padding = if text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']) { " " } else { "" };
    if text.is_empty() { text } else { format!("{fence}{padding}{text}{padding}{fence}") }
}

pub fn render_code_block(language: &str, text: &str) -> String {
    let text = sanitize_text(text);
    let fence = create_fence(&text, 3);
    format!("{fence}{language}\n{text}\n{fence}\n\n")
}

fn create_fence(text: &str, min_length: usize) -> String {
    let longest_sequence = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(min_length.max(longest_sequence + 1))
}

fn render_table(table: &Table, max_rows: usize) -> String {
    let render_row = |row: &Vec<Cell>| format!("| {} |\n", Vec::from_iter(row.iter().map(render_cell)).join(" | "));
    let rows: String = table.rows.iter().take(max_rows).map(render_row).collect();
    let alignments = (0..table.headings.len()).map(|column| if table.is_numeric(column) { "--:" } else { "---" });
    let header = format!("| {} |\n| {} |\n", table.headings.join(" | "), Vec::from_iter(alignments).join(" | "));
    format!("{header}{rows}\n{}", render_omitted_count(table.rows.len().saturating_sub(max_rows)))
}

fn render_cell(cell: &Cell) -> String {
    let Cell::Code(text) = cell else { return cell.as_str().to_owned() };
    // A pipe ends a cell even in code. Parsers disagree on an escaped pipe after a backslash, so the span is split there.
    let spans = truncate_text(&join_lines(text), MAX_CODE_LENGTH).replace("\\|", "\\\n|");
    spans.split('\n').map(|span| render_code(span).replace('|', "\\|")).collect::<Vec<_>>().join("<!-- -->")
}

#[test]
fn content_cannot_close_its_code_span_or_block() {
    assert_eq!(render_code("a `b` @c\n  # d"), "``a `b` @c # d``");
    assert_eq!(render_code("``"), "``` `` ```");
    assert_eq!(render_code_block("diff", "```\r\n<b>"), "````diff\n```\n<b>\n````\n\n");
    assert_eq!(render_cell(&Cell::Code(r"a || /\|/".into())), r"`a \|\| /\`<!-- -->`\|/`");
}
