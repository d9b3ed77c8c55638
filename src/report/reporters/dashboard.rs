//! Builds the upload to Stryker's dashboard. The JavaScript host sends it, so this crate never handles the API key.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use crate::config::{Dashboard, LogLevel, ReportType};
use crate::error::Result;
use crate::model::{Snapshot, Status};
use crate::report::{Event, Report, RunContext};
use crate::store::EmbeddedSnapshot;
use crate::store::secrets::remove_guessable_digests;

const COMPONENT_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

type VariableLookup<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Report {
    /// Adds the data that `incremental` needs, if the request uploads the full report.
    pub(crate) fn with_dashboard_snapshot(self, snapshot: &Snapshot, context: &RunContext) -> Self {
        let RunContext { options, request, host, .. } = *context;
        let has_dashboard = request.reporters.iter().any(|name| name.eq_ignore_ascii_case("dashboard"));
        let is_needed = has_dashboard && options.incremental && options.dashboard.report_type == ReportType::Full;
        let create_snapshot = || EmbeddedSnapshot::new(&remove_guessable_digests(snapshot, options, &host.dir));
        Self { dashboard_snapshot: is_needed.then(create_snapshot), ..self }
    }
}

pub fn upload_report(report: &Report, context: &RunContext) -> Result<()> {
    let get_variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    match build_url(&context.options.dashboard, &get_variable).and_then(|url| Ok((url, build_body(report, context)?))) {
        Ok((url, body)) => (context.emit)(Event::Upload { url: &url, body: &body }),
        Err(reason) => context.log(LogLevel::Warn, &format!("The report was not sent to the dashboard. {reason}")),
    }
    Ok(())
}

fn build_body(report: &Report, context: &RunContext) -> Result<String, &'static str> {
    let (options, counts) = (context.options, report.count_statuses());
    if options.shard.is_some() && options.dashboard.module.is_none() {
        return Err("It contains only one shard. Upload the merged report with \"hotmut merge\".");
    }
    let pending_count = counts.get(Status::Pending);
    if pending_count > 0 && report.dashboard_snapshot.is_none() {
        return Err("Some mutants are Pending, and the dashboard would show the score of the others as final.");
    }
    if options.dashboard.report_type == ReportType::MutationScore {
        let score = counts.get_score().ok_or("No mutant counts toward a score.")?;
        return Ok(json!({ "mutationScore": score }).to_string());
    }
    if pending_count > 0 {
        let message = format!("The dashboard accepts no Pending mutants, so its score excludes {pending_count}.");
        context.log(LogLevel::Warn, &message);
    }
    let mut report = Report { embedded_snapshot: report.dashboard_snapshot.clone(), ..report.clone() };
    report.files.values_mut().for_each(|file| file.mutants.retain(|mutant| mutant.status != Status::Pending));
    Ok(report.to_json())
}

fn build_url(options: &Dashboard, get_variable: VariableLookup) -> Result<String, &'static str> {
    let (project, version) = detect_project_and_version(get_variable);
    let (project, version) = (options.project.clone().or(project)).zip(options.version.clone().or(version)).ok_or(
        "Set \"dashboard.project\" and \"dashboard.version\". Only GitHub Actions, CircleCI and Travis need neither.",
    )?;
    let encode = |component: &str| utf8_percent_encode(component, COMPONENT_ESCAPES).to_string();
    let path: Vec<_> = project.split('/').chain([version.as_str()]).map(encode).collect();
    let query = options.module.iter().filter(|name| !name.is_empty()).map(|name| format!("?module={}", encode(name)));
    Ok(format!("{}/{}{}", options.base_url.trim_end_matches('/'), path.join("/"), query.collect::<String>()))
}

fn detect_project_and_version(get_variable: VariableLookup) -> (Option<String>, Option<String>) {
    let get_first = |names: &[&str]| names.iter().find_map(|name| get_variable(name));
    let get_github_project = |name| get_variable(name).map(|slug| format!("github.com/{slug}"));
    if get_variable("HAS_JOSH_K_SEAL_OF_APPROVAL").is_some() {
        return (get_github_project("TRAVIS_REPO_SLUG"), get_first(&["TRAVIS_PULL_REQUEST_BRANCH", "TRAVIS_BRANCH"]));
    }
    if get_variable("CIRCLECI").is_some() {
        let host = get_variable("CIRCLE_REPOSITORY_URL").and_then(|url| {
            let authority = url.rsplit("//").next()?.split('/').next()?;
            Some(authority.rsplit('@').next()?.split(':').next()?.to_owned())
        });
        let parts = [host, get_variable("CIRCLE_PROJECT_USERNAME"), get_variable("CIRCLE_PROJECT_REPONAME")];
        let project = parts.into_iter().collect::<Option<Vec<_>>>().map(|parts| parts.join("/"));
        return (project, get_first(&["CIRCLE_PR_NUMBER", "CIRCLE_BRANCH", "CIRCLE_TAG"]));
    }
    let version =
        get_variable("GITHUB_REF").and_then(|git_ref| match git_ref.strip_prefix("refs/")?.split_once('/')? {
            ("pull", rest) => Some(format!("PR-{}", rest.split('/').next()?)),
            (_, name) => Some(name.to_owned()),
        });
    get_variable("GITHUB_ACTION").map_or((None, None), |_| (get_github_project("GITHUB_REPOSITORY"), version))
}

#[test]
fn builds_the_url_from_the_options_or_the_ci_variables() {
    let circle = "CIRCLECI=1 CIRCLE_PROJECT_USERNAME=o CIRCLE_PROJECT_REPONAME=r CIRCLE_TAG=v1 CIRCLE_REPOSITORY_URL=";
    let (github, travis) =
        ("GITHUB_ACTION=1 GITHUB_REPOSITORY=o/r", "HAS_JOSH_K_SEAL_OF_APPROVAL=1 TRAVIS_REPO_SLUG=o/r");
    for (variables, options, expected) in [
        (format!("{github} GITHUB_REF=refs/heads/fix/é#1"), json!({}), Some("github.com/o/r/fix%2F%C3%A9%231")),
        (format!("{github} GITHUB_REF=refs/pull/7/merge"), json!({}), Some("github.com/o/r/PR-7")),
        (github.to_owned(), json!({ "version": "v", "module": "a&b" }), Some("github.com/o/r/v?module=a%26b")),
        (format!("{travis} TRAVIS_BRANCH=main TRAVIS_PULL_REQUEST_BRANCH=b"), json!({}), Some("github.com/o/r/b")),
        (format!("{circle}git@bitbucket.org:o/r.git"), json!({}), Some("bitbucket.org/o/r/v1")),
        (format!("{circle}https://me:secret@github.com/o/r CIRCLE_BRANCH=b"), json!({}), Some("github.com/o/r/b")),
        ("GITHUB_REPOSITORY=o/r".to_owned(), json!({ "version": "v" }), None),
    ] {
        let get_variable =
            |name: &str| variables.split(' ').find_map(|pair| pair.strip_prefix(&format!("{name}=")).map(String::from));
        let options = Dashboard { base_url: "base/".into(), ..serde_json::from_value(options).unwrap() };
        assert_eq!(build_url(&options, &get_variable).ok(), expected.map(|path| format!("base/{path}")));
    }
}
