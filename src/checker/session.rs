//! The interface between one checker and the shared state.

use super::coordinator::{CheckCoordinator, CheckStage};
use super::input_hashes::InputHashes;
use crate::digest::Digest;
use crate::error::Result;
use crate::model::{CheckRecord, CheckerRecord, EnabledMutant, ProgramRecord};
use crate::platform::ProcessGroups;

pub trait Checker {
    /// Records a result for each of `mutants`.
    fn check_mutants(&mut self, mutants: &[EnabledMutant]) -> Result<()>;
}

#[derive(Clone, Copy)]
pub struct CheckerSession<'a> {
    pub checks: &'a CheckCoordinator<'a>,
    pub process_groups: &'a ProcessGroups,
    /// The index in `CheckState::records`.
    pub index: usize,
    pub name: &'a str,
}

impl<'a> CheckerSession<'a> {
    fn list_previous_records(self) -> impl Iterator<Item = &'a CheckerRecord> + Clone {
        self.checks.previous_records.iter().filter(move |record| record.name == self.name)
    }

    /// Initializes the checker's record with `program` and the valid stored results. Returns the hashes of `program`.
    pub fn load_results(self, program: ProgramRecord) -> InputHashes {
        let hashes = InputHashes::new(self.checks.hasher, &program);
        let (state, reuses_results) = (&mut *self.checks.lock_state(), self.checks.reuses_results(self.name));
        let is_reusable = |mutant: &&EnabledMutant| reuses_results || !state.submitted_keys.contains(&mutant.get_key());
        let mutants = self.checks.mutants.iter().filter(is_reusable);
        state.records[self.index].results = hashes.find_valid_results(mutants, self.list_previous_records());
        state.records[self.index].program = program;
        hashes
    }

    pub fn record_result(
        self,
        hashes: &InputHashes,
        mutant: &EnabledMutant,
        reason: Option<String>,
        depends_on_program: bool,
    ) {
        let input_hash = hashes.hash_inputs(mutant, depends_on_program);
        let result = CheckRecord { reason, depends_on_program, input_hash };
        let mut state = self.checks.lock_state();
        state.records[self.index].results.insert(mutant.get_key(), result);
        state.new_results.insert((self.index, mutant.get_key()));
    }

    /// Calls `verify` unless the program with `program_hash` is known to compile.
    pub fn verify_once(self, program_hash: Digest, verify: impl FnOnce() -> Result<()>) -> Result<()> {
        let is_verified = |record: &CheckerRecord| record.verified_hash.matches(program_hash);
        let is_cached = self.checks.reuses_results(self.name) && self.list_previous_records().any(is_verified);
        if !is_cached && !is_verified(&self.checks.lock_state().records[self.index]) {
            verify()?;
        }
        self.checks.lock_state().records[self.index].verified_hash = program_hash;
        Ok(())
    }

    /// Lets the tests start, unless there is a later checker, which may still reject most mutants.
    pub fn begin_slow_checks(self) {
        if self.index + 1 == self.checks.lock_state().records.len() {
            self.checks.update_and_notify(|state| state.stage = CheckStage::SlowChecks);
        }
    }
}
