//! The content of a section, independent of the output format.

pub enum Block {
    Heading(&'static str),
    /// Contains no text from the user's project, so Markdown does not escape it.
    Paragraph(String),
    Command(String),
    Table(Table),
    /// A file's path, and some of its lines.
    Listing(String, Vec<Line>),
    /// Dates and scores, oldest first. Only HTML shows it.
    Chart(Vec<(String, f64)>),
}

pub struct Table {
    pub headings: &'static [&'static str],
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Clone)]
pub enum Cell {
    /// Contains no text from the user's project.
    Label(String),
    Number(String),
    /// Arbitrary text from the user's project.
    Code(String),
}

pub struct Line {
    pub kind: LineKind,
    pub number: Option<u32>,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LineKind {
    Unchanged,
    Added,
    Removed,
    UndetectedMutant,
    /// Any other mutant, or the marker for omitted lines.
    Annotation,
}

impl Block {
    /// Returns a table, or `None` if `rows` is empty.
    pub fn from_rows(headings: &'static [&'static str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Option<Self> {
        let rows = Vec::from_iter(rows);
        (!rows.is_empty()).then_some(Self::Table(Table { headings, rows }))
    }
}

impl Table {
    pub fn is_numeric(&self, column: usize) -> bool {
        matches!(self.rows[0][column], Cell::Number(_))
    }
}

impl Cell {
    pub fn from_number(number: impl ToString) -> Self {
        Self::Number(number.to_string())
    }

    pub fn as_str(&self) -> &str {
        let (Self::Label(text) | Self::Number(text) | Self::Code(text)) = self;
        text
    }
}

impl std::fmt::Display for Line {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let sign = match self.kind {
            LineKind::Added => '+',
            LineKind::Removed => '-',
            LineKind::UndetectedMutant => '!',
            _ => ' ',
        };
        write!(formatter, "{sign} {:>4}  {}", self.number.map_or(String::new(), |number| number.to_string()), self.text)
    }
}
