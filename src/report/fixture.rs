//! Reports for unit tests.

use std::path::Path;

use super::schema::Report;
use crate::instrument::{InstrumentOptions, SourceFile, instrument};
use crate::model::Status;

/// Returns a report with only the mutants of `mutators`, all Survived.
pub fn create_survived_report(path: &str, source: &str, mutators: &[&str]) -> Report {
    let file = SourceFile { path: path.into(), text: source.into(), ranges: None };
    let files = instrument(vec![file], &InstrumentOptions::default()).unwrap().files;
    let selected = files[0].mutants.iter().filter(|mutant| mutators.contains(&mutant.mutator));
    let keys = selected.map(|mutant| mutant.key).collect();
    let mut report = Report::from_untested(&files, &keys, &Default::default(), Path::new("/no/project"));
    report.files.values_mut().flat_map(|file| &mut file.mutants).for_each(|mutant| mutant.status = Status::Survived);
    report
}
