//! Blocks as HTML. Each heading starts a collapsible element.

use super::block::{Block, Cell, Line, LineKind, Table};
use super::chart::render_chart;
use crate::report::text::escape_html;

pub const STYLESHEET: &str = include_str!("sections.css");

pub fn render_html(blocks: &[Block]) -> String {
    let sections = blocks.chunk_by(|_, next| !matches!(next, Block::Heading(_)));
    let contents = sections.map(|blocks| blocks.iter().map(render_block).collect::<String>());
    contents.map(|content| format!("<details open>\n{content}</details>\n")).collect()
}

fn render_block(block: &Block) -> String {
    match block {
        Block::Heading(title) => format!("<summary><h2>{title}</h2></summary>\n"),
        Block::Paragraph(text) => format!("<p>{}</p>\n", escape_html(text)),
        Block::Command(command) => format!("<pre class=\"box command\">{}</pre>\n", escape_html(command)),
        Block::Table(table) => render_table(table),
        Block::Listing(path, lines) => {
            let lines: String = lines.iter().map(render_line).collect();
            format!("<h3>{}</h3>\n<pre class=\"box listing\" tabindex=\"0\">{lines}</pre>\n", escape_html(path))
        }
        Block::Chart(scores) => render_chart(scores),
    }
}

fn render_line(line: &Line) -> String {
    let class = match line.kind {
        LineKind::Unchanged => "unchanged",
        LineKind::Added => "added",
        LineKind::Removed => "removed",
        LineKind::UndetectedMutant => "undetected",
        LineKind::Annotation => "annotation",
    };
    format!("<span class=\"{class}\">{}</span>", escape_html(&line.to_string()))
}

fn render_table(table: &Table) -> String {
    let render_heading =
        |(column, text)| format!("<th{}>{text}</th>", if table.is_numeric(column) { " class=\"number\"" } else { "" });
    let render_cell = |cell: &Cell| match cell {
        Cell::Label(text) => format!("<td>{}</td>", escape_html(text)),
        Cell::Number(text) => format!("<td class=\"number\">{}</td>", escape_html(text)),
        Cell::Code(text) => format!("<td><code>{}</code></td>", escape_html(text)),
    };
    let headings: String = table.headings.iter().enumerate().map(render_heading).collect();
    let render_row = |row: &Vec<Cell>| format!("<tr>{}</tr>\n", row.iter().map(render_cell).collect::<String>());
    let rows: String = table.rows.iter().map(render_row).collect();
    let content = format!("<thead><tr>{headings}</tr></thead>\n<tbody>{rows}</tbody>");
    format!("<div class=\"box\" tabindex=\"0\"><table>\n{content}</table></div>\n")
}
