//! A mutant's status, and the score of a set of mutants.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
pub enum Status {
    Killed,
    Timeout,
    Survived,
    NoCoverage,
    CompileError,
    RuntimeError,
    Ignored,
    #[default]
    Pending,
}

impl Status {
    pub const ALL: [Self; 8] = [
        Self::Killed,
        Self::Timeout,
        Self::Survived,
        Self::NoCoverage,
        Self::CompileError,
        Self::RuntimeError,
        Self::Ignored,
        Self::Pending,
    ];

    pub fn is_detected(self) -> bool {
        matches!(self, Self::Killed | Self::Timeout)
    }

    pub fn is_undetected(self) -> bool {
        matches!(self, Self::Survived | Self::NoCoverage)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(transparent)]
pub struct Counts(BTreeMap<Status, usize>);

impl Counts {
    pub fn add(&mut self, status: Status) {
        *self.0.entry(status).or_default() += 1;
    }

    pub fn get(&self, status: Status) -> usize {
        self.0.get(&status).copied().unwrap_or(0)
    }

    pub(crate) fn count_all(&self) -> usize {
        self.0.values().sum()
    }

    pub(crate) fn count_detected(&self) -> usize {
        self.get(Status::Killed) + self.get(Status::Timeout)
    }

    pub(crate) fn count_undetected(&self) -> usize {
        self.get(Status::Survived) + self.get(Status::NoCoverage)
    }

    pub(crate) fn count_errors(&self) -> usize {
        self.get(Status::CompileError) + self.get(Status::RuntimeError)
    }

    /// The percentage of detected mutants among the detected and undetected ones, or `None` if there are none.
    pub fn get_score(&self) -> Option<f64> {
        self.get_detected_percentage(self.count_undetected())
    }

    /// The score without the NoCoverage mutants.
    pub fn get_covered_score(&self) -> Option<f64> {
        self.get_score().map(|_| self.get_detected_percentage(self.get(Status::Survived)).unwrap_or(0.0))
    }

    fn get_detected_percentage(&self, undetected_count: usize) -> Option<f64> {
        let total = self.count_detected() + undetected_count;
        (total > 0).then(|| 100.0 * self.count_detected() as f64 / total as f64)
    }

    pub(crate) fn with_zeros(&self) -> Self {
        Self(Status::ALL.into_iter().map(|status| (status, self.get(status))).collect())
    }

    pub(crate) fn format_score(&self) -> String {
        self.get_score().map_or("n/a".to_owned(), |score| format!("{score:.2}%"))
    }

    pub(crate) fn format_score_line(&self) -> String {
        match self.get(Status::Pending) {
            0 => format!("Mutation score: {}.", self.format_score()),
            count => format!("Mutation score: {} (partial: {count} mutants are Pending).", self.format_score()),
        }
    }
}

impl FromIterator<Status> for Counts {
    fn from_iter<I: IntoIterator<Item = Status>>(statuses: I) -> Self {
        let mut counts = Self::default();
        statuses.into_iter().for_each(|status| counts.add(status));
        counts
    }
}
