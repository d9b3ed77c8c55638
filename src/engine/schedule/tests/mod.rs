mod plan;
mod selection;

use super::*;
use crate::digest::Digest;
use crate::instrument::tests::instrument_text;
use crate::model::{EnabledMutant, GroupIndex, MutatedFile, Placement};

const COVERAGE_ONLY: Placement = Placement::CoverageOnly { switch_index: 0, has_nonlocal_effects: false };

/// The file `src/parser.js`, with one mutant at switch 0.
fn create_file() -> MutatedFile {
    let mut file = instrument_text("src/parser.js", "x = a + b");
    file.mutants[0].placement = Placement::Switch { switch_index: 0, variant: 1 };
    file
}

fn get_mutant(file: &MutatedFile) -> EnabledMutant<'_> {
    let (index, file_index) = (0usize.into(), 0usize.into());
    EnabledMutant { index, file_index, file, mutant: &file.mutants[0], code_digest: Digest::hash_bytes("code") }
}

#[test]
fn a_sample_takes_the_middle_of_equal_intervals() {
    let candidates = Vec::from_iter(0..10);
    assert_eq!([0, 1, 2].map(|count| sample_evenly(&candidates, count)), [vec![], vec![5], vec![2, 7]]);
    assert_eq!(sample_evenly(&candidates, 99), candidates);
}
