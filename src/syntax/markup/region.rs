//! The regions of code in a markup file.

use oxc_span::Span;

/// An error is the offset of the malformed markup, and a message.
pub type ScanResult<T = ()> = Result<T, (usize, &'static str)>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RegionRole {
    /// A script that runs once: any script of a page, and the plain or module script of a component.
    Module,
    /// A script that runs for each instance of a component.
    Instance,
    /// A script that a Svelte component renders into the page. It has no access to the component's scope.
    Rendered,
    Expression,
    /// `{@const …}`, starting at `const`.
    Declaration,
    /// An expression in `<svelte:options>`.
    Option,
}

impl RegionRole {
    pub fn is_script(self) -> bool {
        matches!(self, Self::Module | Self::Instance | Self::Rendered)
    }

    pub fn is_expression(self) -> bool {
        matches!(self, Self::Expression | Self::Option)
    }
}

#[derive(Debug, Clone)]
pub struct CodeRegion {
    pub span: Span,
    pub role: RegionRole,
    /// The `lang` attribute of a script.
    pub lang: Option<String>,
    /// The file extension that corresponds to the script's language.
    pub(super) extension: Option<&'static str>,
}

/// Maps the value of a `lang` or `type` attribute to a file extension.
fn get_extension(language: &str) -> Option<&'static str> {
    match language.to_ascii_lowercase().as_str() {
        "js" | "javascript" | "text/javascript" | "module" => Some("js"),
        "ts" | "typescript" | "text/typescript" => Some("ts"),
        "tsx" | "text/tsx" => Some("tsx"),
        _ => None,
    }
}

/// The attributes of a `<script>` tag that affect parsing.
#[derive(Default)]
pub struct ScriptAttributes {
    pub lang: Option<String>,
    r#type: Option<String>,
    has_src: bool,
    pub is_setup: bool,
    pub is_module: bool,
}

impl ScriptAttributes {
    pub fn set(&mut self, name: &str, value: &str) {
        match name {
            "lang" => self.lang = Some(value.to_owned()),
            "type" => self.r#type = Some(value.to_owned()),
            "src" => self.has_src = true,
            "setup" => self.is_setup = true,
            "module" | "context" => self.is_module = true,
            _ => {}
        }
    }

    pub fn has_inline_code(&self) -> bool {
        !self.has_src && self.r#type.as_ref().or(self.lang.as_ref()).is_none_or(|name| get_extension(name).is_some())
    }

    pub fn into_region(self, start: usize, end: usize, role: RegionRole) -> CodeRegion {
        let extension = self.lang.as_deref().or(self.r#type.as_deref()).and_then(get_extension);
        CodeRegion { span: Span::new(start as u32, end as u32), role, lang: self.lang, extension }
    }
}

/// Asserts the trimmed text of the regions that `scan` finds in each source.
#[cfg(test)]
#[track_caller]
pub fn assert_regions(scan: impl Fn(&str) -> ScanResult<Vec<CodeRegion>>, cases: &[(&str, &[&str])]) {
    for (source, expected) in cases {
        let actual: Vec<_> =
            scan(source).unwrap().iter().map(|region| region.span.source_text(source).trim()).collect();
        assert_eq!(actual, *expected, "in {source}");
    }
}
