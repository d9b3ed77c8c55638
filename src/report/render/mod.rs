//! Converts report data to terminal text, Markdown and HTML.

pub mod block;
mod chart;
mod explanation;
pub mod html;
pub mod list;
pub mod markdown;
pub mod plain;
