//! Measures the baseline of the test groups for which the stored one is not enough.

use std::collections::{BTreeSet, HashSet};
use std::time::Instant;

use super::MutationRun;
use crate::config::LogLevel;
use crate::engine::{Engine, EngineError};
use crate::error::Error;
use crate::incremental::InputRecorder;
use crate::model::{GroupRecord, TestGroup};
use crate::pipeline::plan_events;

impl MutationRun<'_> {
    /// Measures the outdated groups, and then those that undecided mutants need. Returns whether to test mutants.
    pub(super) fn measure_baseline(
        &mut self,
        engine: &mut Engine,
        inputs: &InputRecorder,
    ) -> Result<bool, EngineError> {
        let (context, request, start_time) = (self.context, self.context.request, Instant::now());
        let paths =
            engine.specs.iter().map(|spec| spec.files.iter().map(|file| inputs.to_project_path(file)).collect());
        self.builder.set_groups(paths.collect(), inputs);
        let trusts_store = request.reuses_verdicts() && request.audit_count.is_none() && !request.is_dry_run;
        let mut groups = Vec::from_iter(engine.specs.indices());
        groups.retain(|group| !trusts_store || self.builder.outdated_groups.contains(group));
        // Stored verdicts and other shards need every group calibrated. A narrow run without them needs only its own.
        let calibrates_all =
            self.builder.get_last_run().is_some() || request.filter.shard.is_some() || !self.scope.is_partial;
        let mutants_in_scope = self.builder.mutants.iter().filter(|mutant| self.scope.keys.contains(&mutant.get_key()));
        let switches: HashSet<_> = mutants_in_scope.filter_map(|mutant| mutant.get_switch()).collect();
        loop {
            engine.measure(&groups, &|group: &TestGroup| {
                calibrates_all
                    || !group.read_files.is_empty()
                    || switches.iter().any(|switch| group.coverage.contains_key(switch))
                    || group.spec.files.iter().any(|file| self.scope.is_file_changed(&inputs.to_project_path(file)))
            })?;
            let common_inputs = engine.take_common_inputs();
            self.builder.add_baselines(&groups, &engine.suite, common_inputs, engine.runs_commands(), inputs);
            self.update_requests();
            let required: BTreeSet<_> =
                self.undecided.iter().flat_map(|&mutant| self.requests[mutant].list_untested_groups()).collect();
            groups = required.into_iter().filter(|&group| engine.suite.get(group).is_none()).collect();
            if groups.is_empty() {
                break;
            }
        }
        let has_tests = self.builder.snapshot.groups.iter().any(GroupRecord::has_tests);
        if !has_tests && !context.options.allow_empty {
            let message = "No tests were found. Check the runner's config, or set \"allowEmpty\".";
            return Err(Error::Baseline(message.to_owned()).into());
        }
        let passed_count: usize = engine.suite.iter().map(|(_, group)| group.count_enabled_tests()).sum();
        if passed_count > 0 {
            let message =
                format!("{passed_count} tests passed unmutated in {:.1} s.", start_time.elapsed().as_secs_f64());
            context.log(LogLevel::Info, &message);
        }
        plan_events::emit_baseline(&self.builder.snapshot, &engine.suite, start_time.elapsed(), context);
        Ok(has_tests && !request.is_dry_run)
    }
}
