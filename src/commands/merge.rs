//! `hotmut merge`: combines shards into one run.

use std::io::Read;
use std::path::Path;

use crate::error::{Error, IoContext, Result};
use crate::model::{Inputs, Key, Shard, Snapshot, Stopwatch};
use crate::pipeline::{RunResult, SnapshotHistory, SnapshotWriter, create_report, finalize, write_incremental_file};
use crate::report::{Reporters, RunContext, Summary};
use crate::store::{ReportFile, Store};

/// Combines the reports or stores at `paths`, stores the result, runs the reporters and applies the thresholds.
pub fn merge(paths: &[String], context: RunContext) -> Result<RunResult> {
    let (RunContext { options, host, .. }, stopwatch) = (context, Stopwatch::start());
    let shards: Vec<_> =
        paths.iter().map(|name| Ok((name.as_str(), read_shard(&host.dir, name)?))).collect::<Result<_>>()?;
    let Some(((first_name, first), others)) = shards.split_first() else {
        return Err(Error::Config("Name the reports or stores to merge.".to_owned()));
    };
    let mut merged = Snapshot { shard: None, ..first.clone() };
    for (name, shard) in others {
        if let Some(difference) = find_difference(first, shard) {
            return Err(Error::Config(format!(
                "{first_name} and {name} come from different code or options: {difference}. Run all shards on one commit."
            )));
        }
        add_shard(&mut merged, shard);
    }
    check_completeness(&shards)?;
    let mutant_count = merged.mutants().count();
    merged.reported.take_if(|keys| keys.len() == mutant_count);

    let reporters = Reporters::new(context, &options.reporters);
    let report = create_report(&merged, &context);
    let summary = Summary::new(&report, &merged);
    let (history, is_whole) =
        (SnapshotHistory::open(&context)?, merged.reported.is_none() && merged.unparsed_files.is_empty());
    // The sources may be absent, so the stored file names are compared instead of the patterns.
    let superseded =
        history.list_superseded(|stored| is_whole && stored.files.keys().all(|path| merged.files.contains_key(path)));
    let mut writer = SnapshotWriter::new(history.store, superseded, is_whole, &context);
    writer.save(&merged);
    if is_whole && !summary.partial {
        writer.add_score(&report);
    }
    if options.incremental {
        write_incremental_file(&merged, &writer.store.imported_kills, &context)?;
    }
    reporters.replay(&report);
    finalize(report, summary, &reporters, &stopwatch)
}

/// `name` is the path of a report, a store, or a directory that contains a store.
fn read_shard(project_directory: &Path, name: &str) -> Result<Snapshot> {
    let path = project_directory.join(name);
    let store_path = ["state.db", ".hotmut/state.db"].iter().map(|name| path.join(name)).find(|path| path.is_file());
    let (path, mut header) = (&store_path.unwrap_or(path), Vec::new());
    std::fs::File::open(path).and_then(|file| file.take(6).read_to_end(&mut header)).with_action("read", path)?;
    let snapshot = match header.as_slice() {
        b"SQLite" => Store::read_newest_snapshot(path)?.ok_or("it contains no run".to_owned()),
        _ => match ReportFile::read(path)? {
            ReportFile::Own(snapshot, _) => Ok(*snapshot),
            ReportFile::Foreign(_) => Err("it is not the unchanged report of a shard".to_owned()),
            ReportFile::Invalid(reason) => Err(reason),
        },
    };
    let problem = match snapshot {
        Ok(snapshot) if !snapshot.is_migrated() => return Ok(snapshot),
        Ok(_) => {
            "an older hotmut wrote it, and its verdicts are not reused. Run every shard again with this version".into()
        }
        Err(reason) => format!("{reason}. Give the JSON report or the store of a run with --shard"),
    };
    Err(Error::Config(format!("Cannot merge {name}: {problem}.")))
}

fn check_completeness(shards: &[(&str, Snapshot)]) -> Result<()> {
    let get_count = |snapshot: &Snapshot| snapshot.shard.map(|shard| shard.count);
    let (first_name, count) = (shards[0].0, get_count(&shards[0].1));
    if let Some((name, _)) = shards.iter().find(|(_, snapshot)| get_count(snapshot) != count) {
        return Err(Error::Config(format!(
            "{first_name} and {name} have different shard counts. Give all shards the same n in --shard i/n."
        )));
    }
    let expected = count.into_iter().flat_map(|count| (1..=count).map(move |index| Shard { index, count }));
    let is_missing = |&shard: &Shard| !shards.iter().any(|(_, snapshot)| snapshot.shard == Some(shard));
    let missing: Vec<_> = expected.filter(is_missing).map(|shard| shard.to_string()).collect();
    match &missing[..] {
        [] => Ok(()),
        [shard] => Err(Error::Config(format!("Shard {shard} is missing. Add its report or store."))),
        _ => Err(Error::Config(format!("Shards {} are missing. Add their reports or stores.", missing.join(", ")))),
    }
}

/// The first difference that prevents two snapshots from being shards of one run.
fn find_difference(left: &Snapshot, right: &Snapshot) -> Option<String> {
    let has_file_changed = |&path: &&String| {
        left.files.get(path).map(|file| &file.mutants) != right.files.get(path).map(|file| &file.mutants)
            || left.scripts.get(path).zip(right.scripts.get(path)).is_some_and(|(left, right)| left != right)
    };
    let changed_path = left.files.keys().chain(right.files.keys()).chain(left.scripts.keys()).find(has_file_changed);
    let list_test_digests = |snapshot: &Snapshot| -> Vec<Vec<_>> {
        snapshot.groups.iter().map(|group| group.tests.iter().map(|test| test.digest).collect()).collect()
    };
    let mut groups = left.groups.iter().zip(&right.groups);
    let [left_checkers, right_checkers] = [left, right].map(|shard| shard.checks.iter().map(|checker| &checker.name));
    (changed_path.map(|path| format!("{path} differs")))
        .or_else(|| find_input_difference(&left.common_inputs, &right.common_inputs))
        .or_else(|| (list_test_digests(left) != list_test_digests(right)).then(|| "their tests differ".to_owned()))
        .or_else(|| groups.find_map(|(left, right)| find_input_difference(&left.inputs, &right.inputs)))
        .or_else(|| left_checkers.ne(right_checkers).then(|| "their checkers differ".to_owned()))
        .or_else(|| (left.policy != right.policy).then(|| "their settings differ".to_owned()))
}

fn find_input_difference(left: &Inputs, right: &Inputs) -> Option<String> {
    let (kind, name, _) = left.iter().find(|&(kind, name, digest)| {
        !kind.is_machine_specific() && right.get(kind, name).is_some_and(|other| other != digest)
    })?;
    Some(if name.is_empty() { format!("their {kind:?} differ").to_lowercase() } else { format!("{name} differs") })
}

fn add_shard(merged: &mut Snapshot, shard: &Snapshot) {
    merged.common_inputs.add_all(&shard.common_inputs);
    merged.setup_coverage.extend(&shard.setup_coverage);
    merged.reported = merged.reported.as_ref().zip(shard.reported.as_ref()).map(|(left, right)| left | right);
    for (group, other) in merged.groups.iter_mut().zip(&shard.groups) {
        group.inputs.add_all(&other.inputs);
        for (test, other) in group.tests.iter_mut().zip(&other.tests) {
            test.writes_state |= other.writes_state;
            test.is_flaky |= other.is_flaky;
        }
    }
    // A shard also contains older checker results for the mutants of other shards.
    let is_in_shard = |key: &Key| shard.reported.as_ref().is_none_or(|keys| keys.contains(key));
    for (checker, other) in merged.checks.iter_mut().zip(&shard.checks) {
        checker.results.extend(other.results.clone().into_iter().filter(|(key, _)| is_in_shard(key)));
    }
    for (key, verdict) in &shard.verdicts {
        if merged.verdicts.get(key).is_none_or(|existing| existing.measured_at < verdict.measured_at) {
            merged.verdicts.insert(*key, verdict.clone());
        }
    }
}
