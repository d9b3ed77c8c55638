//! The stored run that a report is compared with.

use std::collections::HashSet;
use std::path::Path;
use std::time::SystemTime;

use super::schema::Report;
use crate::digest::Digest;
use crate::filter::{get_clean_head, list_base_commits};
use crate::model::Counts;
use crate::store::{RunSummaryRecord, ScoreRecord, Store};

pub struct BaseRun {
    pub date: String,
    pub commit: Option<String>,
    pub undetected: HashSet<Digest>,
    /// The score change of the whole project, in points. `None` unless the current verdicts are from a full run too.
    pub score_change: Option<f64>,
    /// For the whole project too, and 0 unless the current verdicts are from a full run.
    pub newly_undetected_count: usize,
}

impl Report {
    /// The report must be of a full run that has just ended.
    pub(crate) fn to_run_summary(&self) -> RunSummaryRecord {
        let date = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let (commit, undetected) =
            rayon::join(|| get_clean_head(Path::new(&self.project_root)), || self.list_undetected());
        let undetected = undetected.iter().map(|mutant| mutant.fingerprint).collect();
        RunSummaryRecord { score: ScoreRecord { date, counts: self.count_statuses() }, commit, undetected }
    }
}

impl BaseRun {
    /// For a branch, returns the latest run of a commit in the history of its base. Otherwise, the previous run.
    pub fn find(report: &Report) -> Option<Self> {
        let root = Path::new(&report.project_root);
        let target_branch = std::env::var("GITHUB_BASE_REF").ok().filter(|branch| !branch.is_empty());
        let base_ref = report.config.since.clone().or(target_branch.map(|branch| format!("origin/{branch}")));
        let base_commits = base_ref.map(|base_ref| list_base_commits(root, &base_ref));
        Self::select(&Store::read_run_summaries(root), base_commits.as_deref(), &report.project_counts)
    }

    fn select(runs: &[RunSummaryRecord], base_commits: Option<&[String]>, counts: &Counts) -> Option<Self> {
        let current = runs.last().filter(|run| run.score.counts == *counts);
        let base = match base_commits {
            Some(commits) => commits.iter().find_map(|id| runs.iter().rfind(|run| run.commit.as_ref() == Some(id))),
            None => runs.iter().nth_back(usize::from(current.is_some())),
        }?;
        let undetected: HashSet<_> = base.undetected.iter().copied().collect();
        let current_undetected = current.iter().flat_map(|run| &run.undetected);
        Some(Self {
            date: base.score.date.clone(),
            commit: base.commit.clone(),
            score_change: current.and_then(|_| Some(counts.get_score()? - base.score.counts.get_score()?)),
            newly_undetected_count: current_undetected.filter(|digest| !undetected.contains(digest)).count(),
            undetected,
        })
    }
}

#[test]
fn compares_a_branch_with_its_base_and_reports_a_change_only_for_full_runs() {
    use crate::model::Status::{Killed, Pending, Survived};
    let runs = [("old", &[Survived][..]), ("main", &[Killed]), ("push", &[Survived]), ("head", &[Killed, Survived])];
    let runs = runs.map(|(commit, statuses)| RunSummaryRecord {
        score: ScoreRecord { date: commit.to_owned(), counts: statuses.iter().copied().collect() },
        commit: Some(commit.to_owned()),
        undetected: Vec::new(),
    });
    let select = |commits: Option<&[String]>, counts: &Counts| {
        BaseRun::select(&runs, commits, counts).map(|base| (base.date, base.score_change))
    };
    let (commits, full_counts) = (["untested", "main", "old"].map(String::from), &runs[3].score.counts);
    assert_eq!(select(Some(&commits), full_counts), Some(("main".into(), Some(-50.0))));
    assert_eq!(select(Some(&commits[..1]), full_counts), None);
    assert_eq!(select(None, full_counts), Some(("push".into(), Some(50.0))));
    assert_eq!(select(None, &[Killed, Pending].into_iter().collect()), Some(("head".into(), None)));
}
