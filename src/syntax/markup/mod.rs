//! Finds the code in Vue, Svelte and HTML files.
//!
//! The rest of the crate parses such a file as one script. Spaces replace the markup, so offsets are those of the file.

mod html;
mod region;
mod svelte;

use oxc_span::{SourceType, Span};

pub use region::{CodeRegion, RegionRole};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MarkupFormat {
    Html,
    Vue,
    Svelte,
}

impl MarkupFormat {
    pub fn from_path(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1 {
            "html" | "htm" => Some(Self::Html),
            "vue" => Some(Self::Vue),
            "svelte" => Some(Self::Svelte),
            _ => None,
        }
    }
}

pub struct MarkupDocument {
    pub format: MarkupFormat,
    /// In source order.
    pub regions: Vec<CodeRegion>,
}

impl MarkupDocument {
    pub fn parse(format: MarkupFormat, source: &str) -> region::ScanResult<Self> {
        let regions = match format {
            MarkupFormat::Svelte => svelte::find_regions(source)?,
            _ => html::find_scripts(source, format == MarkupFormat::Vue)?,
        };
        Ok(Self { format, regions })
    }

    pub fn find_region(&self, span: Span) -> Option<&CodeRegion> {
        let count = self.regions.partition_point(|region| region.span.start <= span.start);
        self.regions[..count].last().filter(|region| span.end <= region.span.end)
    }

    /// The text before, between and after the regions.
    pub fn get_markup<'s>(&self, source: &'s str) -> impl Iterator<Item = &'s str> {
        let starts = [0].into_iter().chain(self.regions.iter().map(|region| region.span.end as usize));
        let ends = self.regions.iter().map(|region| region.span.start as usize).chain([source.len()]);
        starts.zip(ends).map(|(start, end)| &source[start..end])
    }

    /// A grammar that accepts all of the scripts.
    pub fn get_source_type(&self) -> SourceType {
        let uses = |extension| self.regions.iter().any(|region| region.extension == Some(extension));
        let source_type =
            if uses("tsx") || uses("ts") { SourceType::ts().with_jsx(uses("tsx")) } else { SourceType::jsx() };
        if self.format == MarkupFormat::Html {
            source_type.with_unambiguous(true)
        } else {
            source_type.with_module(true)
        }
    }

    /// The regions at their offsets in `source`, joined by the minimal punctuation that makes them one script.
    pub fn to_script(&self, source: &str) -> String {
        let (mut script, mut suffix) = (String::with_capacity(source.len() + 2), "");
        for CodeRegion { span, role, .. } in &self.regions {
            let mut prefix = if role.is_expression() { "(" } else { "" };
            let gap = span.start as usize - script.len();
            // For example between `{a}{b}`.
            if suffix.len() + prefix.len() > gap {
                (suffix, prefix) = ("", ",");
            }
            script.extend([suffix, &" ".repeat(gap - suffix.len() - prefix.len()), prefix, span.source_text(source)]);
            suffix = match role {
                // A single semicolon would become part of the script's last statement.
                _ if role.is_script() => "\n0;",
                RegionRole::Declaration => ";",
                _ => ");",
            };
        }
        script + suffix
    }
}
