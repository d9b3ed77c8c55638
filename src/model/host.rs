//! The environment that the embedding program provides.

use std::path::PathBuf;

#[derive(Debug, Clone, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub struct Host {
    /// The project's directory.
    pub dir: PathBuf,
    /// The Node executable for the workers.
    pub node: PathBuf,
    pub node_version: String,
    /// The compiled `js/worker`.
    pub worker_dir: PathBuf,
    /// The script of `mutation-testing-elements`, for the HTML report.
    pub report_viewer: PathBuf,
    /// Whether the output is printed to a terminal.
    pub is_terminal: bool,
    pub supports_color: bool,
}
