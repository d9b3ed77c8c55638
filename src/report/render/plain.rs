//! Blocks as terminal text.

use anstyle::AnsiColor::{Cyan, Green, Red, Yellow};
use unicode_width::UnicodeWidthStr;

use super::block::{Block, Line, LineKind, Table};
use crate::report::RunContext;
use crate::report::excerpt::join_lines;
use crate::report::text::{pad_end, sanitize_name, sanitize_text};

/// A wider cell overflows, so that it does not widen every other row.
const MAX_COLUMN_WIDTH: usize = 60;

pub fn render_plain(blocks: &[Block], context: &RunContext) -> String {
    let render_line = |line: &Line| {
        let text = sanitize_text(&line.to_string());
        match line.kind {
            LineKind::Added => context.colorize(Green, &text) + "\n",
            LineKind::Removed => context.colorize(Red, &text) + "\n",
            LineKind::UndetectedMutant => context.colorize(Yellow, &text) + "\n",
            _ => text + "\n",
        }
    };
    let texts = blocks.iter().filter_map(|block| match block {
        Block::Heading(title) => {
            Some(context.colorize(Cyan, &format!("{title}\n{}", "=".repeat(title.width()))) + "\n")
        }
        Block::Paragraph(text) => Some(format!("{text}\n")),
        Block::Command(command) => Some(format!("  {}\n", sanitize_text(command))),
        Block::Table(table) => Some(render_table(table)),
        Block::Listing(path, lines) => {
            Some(sanitize_name(path) + "\n" + &String::from_iter(lines.iter().map(render_line)))
        }
        Block::Chart(_) => None,
    });
    texts.collect::<Vec<_>>().join("\n")
}

fn render_table(table: &Table) -> String {
    let mut rows = vec![Vec::from_iter(table.headings.iter().map(ToString::to_string))];
    rows.extend(
        table.rows.iter().map(|row| row.iter().map(|cell| sanitize_name(&join_lines(cell.as_str()))).collect()),
    );
    let get_width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0).min(MAX_COLUMN_WIDTH);
    let widths: Vec<_> = (0..table.headings.len()).map(get_width).collect();
    let render_row = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (text, &width))| {
            if table.is_numeric(column) { format!("{text:>width$}  ") } else { pad_end(text, width) + "  " }
        });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(render_row).collect()
}

#[test]
fn aligns_columns_after_wide_characters() {
    use super::block::Cell;
    let rows = ["日本語", "abc"].map(|name| vec![Cell::Code(name.into()), Cell::from_number(1)]).to_vec();
    assert_eq!(render_table(&Table { headings: &["Test", "N"], rows }), "Test    N\n日本語  1\nabc     1\n");
}
