//! Finds the mutants whose switches make the unmutated tests fail, as when a compiler needs their code as written.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Result;
use crate::model::{Key, MutatedFile, Placement};

/// Each mutant that is not cleared costs one run of the tests later, so more trials than this share would save nothing.
const MUTANTS_PER_TRIAL: usize = 2;
const MIN_TRIAL_COUNT: usize = 40;

/// The mutants of one switch, which are instrumented or edited together.
struct Site<'f> {
    path: &'f str,
    keys: Vec<Key>,
}

/// Runs the tests with no switch for the given mutants, and returns whether they pass.
pub type Trial<'t> = &'t mut dyn FnMut(BTreeSet<Key>) -> Result<bool>;

struct Bisection<'t> {
    all_keys: BTreeSet<Key>,
    run_trial: Trial<'t>,
    remaining_trial_count: usize,
    culprits: BTreeSet<Key>,
}

pub fn list_keys(files: &[MutatedFile]) -> BTreeSet<Key> {
    let enabled = files.iter().flat_map(|file| &file.mutants).filter(|mutant| mutant.ignore_reason.is_none());
    enabled.map(|mutant| mutant.key).collect()
}

/// The tests must fail with all switches of `files`, with `output`, and pass with none.
pub fn find_incompatible_mutants(files: &[MutatedFile], output: &str, run_trial: Trial) -> Result<BTreeSet<Key>> {
    let list_sites = |file: &'_ MutatedFile| {
        let mut keys_by_switch = BTreeMap::<_, Vec<_>>::new();
        for mutant in file.mutants.iter().filter(|mutant| mutant.placement != Placement::Absent) {
            keys_by_switch.entry(mutant.placement.switch_index()).or_default().push(mutant.key);
        }
        keys_by_switch.into_values()
    };
    let sites = files.iter().flat_map(|file| list_sites(file).map(|keys| Site { path: &file.path, keys }));
    // A compiler usually names the file that it rejects.
    let (named, others): (Vec<_>, Vec<_>) = sites.partition(|site| output.contains(site.path));
    let all_keys = list_keys(files);
    let remaining_trial_count = MIN_TRIAL_COUNT.max(all_keys.len() / MUTANTS_PER_TRIAL);
    let mut bisection = Bisection { all_keys, run_trial, remaining_trial_count, culprits: BTreeSet::new() };
    bisection.search_halves(&others, &named)?;
    Ok(bisection.culprits)
}

impl Bisection<'_> {
    /// Whether the tests fail if only `sites` are instrumented.
    fn fails_with(&mut self, sites: &[Site]) -> Result<bool> {
        let instrumented = sites.iter().flat_map(|site| &site.keys).copied().collect();
        self.remaining_trial_count = self.remaining_trial_count.saturating_sub(1);
        Ok(!(self.run_trial)(&self.all_keys - &instrumented)?)
    }

    /// The tests fail with `first` and `second` together.
    fn search_halves(&mut self, first: &[Site], second: &[Site]) -> Result<()> {
        let is_first_failing = !first.is_empty() && (second.is_empty() || self.fails_with(first)?);
        if is_first_failing {
            self.search(first)?;
        }
        if !second.is_empty() && (!is_first_failing || self.fails_with(second)?) {
            self.search(second)?;
        }
        Ok(())
    }

    /// The tests fail with `sites`. They are divided between files while there are several.
    fn search(&mut self, sites: &[Site]) -> Result<()> {
        if sites.len() == 1 || self.remaining_trial_count == 0 {
            self.culprits.extend(sites.iter().flat_map(|site| &site.keys));
            return Ok(());
        }
        let middle = sites.len() / 2;
        let boundaries = (1..sites.len()).filter(|&index| sites[index].path != sites[index - 1].path);
        let (first, second) = sites.split_at(boundaries.min_by_key(|index| index.abs_diff(middle)).unwrap_or(middle));
        self.search_halves(first, second)
    }
}

#[test]
fn finds_exactly_the_mutants_of_the_failing_switches() {
    use crate::instrument::{InstrumentOptions, SourceFile, instrument};

    let create_source = |index| SourceFile { path: format!("{index}.js"), text: "f('a');".repeat(9), ranges: None };
    let files = instrument((0..8).map(create_source).collect(), &InstrumentOptions::default()).unwrap().files;
    let strings = files.iter().flat_map(|file| &file.mutants).filter(|mutant| mutant.mutator == "StringLiteral");
    let keys: Vec<_> = strings.map(|mutant| mutant.key).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50 {
        let expected: BTreeSet<_> = (0..random.usize(1..4)).filter_map(|_| random.choice(&keys).copied()).collect();
        let mut trial_count = 0;
        let output = format!("Error in {}.js", random.usize(..16));
        let found = find_incompatible_mutants(&files, &output, &mut |edited| {
            trial_count += 1;
            Ok(edited.is_superset(&expected))
        });
        assert_eq!(found.unwrap(), expected);
        assert!(trial_count <= 14 * expected.len(), "{trial_count}");
    }
}
