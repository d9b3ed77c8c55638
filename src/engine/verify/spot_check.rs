//! Audits a hot or reloaded verdict in a new process.

use super::{Execution, Purpose, StepOutcome, Verifier};
use crate::error::Result;
use crate::model::IsolationLevel::{Fresh, Hot, Reload};
use crate::model::{EnabledMutant, Verdict};

impl Verifier<'_> {
    /// Returns whether the new process agrees with `verdict`. If not, the group's results are invalidated.
    pub fn spot_check(&mut self, mutant: &EnabledMutant, verdict: &Verdict) -> Result<bool> {
        let is_detected = verdict.status.is_detected();
        let execution = Execution { level: Fresh, mutant: Some(mutant), tests: None, purpose: Purpose::SpotCheck };
        if self.execute(execution)?.is_pass() != is_detected
            || matches!(self.verify_in_new_process(mutant)?, StepOutcome::Passed(_) | StepOutcome::Undecided)
                != is_detected
        {
            return Ok(true);
        }
        let mut reliability = self.lock_reliability();
        if !reliability.disable_wait_skipping(self.group_index) {
            let next_level = if verdict.isolation_level == Some(Hot) { Reload } else { Fresh };
            reliability.demote_group(self.group_index, next_level, false);
        }
        Ok(false)
    }
}
