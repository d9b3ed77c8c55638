//! A snapshot that is embedded in a report, under the key `hotmut`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::migration::{self, SnapshotV1};
use super::{FORMAT, ImportedKill, ImportedKills, create_newer_format_error};
use crate::digest::Digest;
use crate::error::{IoContext, Result};
use crate::model::{Location, Snapshot};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EmbeddedSnapshot {
    format: u32,
    /// Of the snapshot as hotmut serializes it, so it can be verified after another program has reformatted the file.
    checksum: Digest,
    snapshot: Box<RawValue>,
    #[serde(default, skip_serializing_if = "ImportedKills::is_empty")]
    imported_kills: ImportedKills,
}

/// The usable content of a report file.
pub enum ReportFile {
    Own(Box<Snapshot>, ImportedKills),
    /// A report without a valid snapshot.
    Foreign(ImportedKills),
    /// With the reason.
    Invalid(String),
}

#[derive(Deserialize)]
struct Envelope<T> {
    hotmut: T,
}

#[derive(Deserialize)]
struct Header {
    format: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ForeignReport {
    files: BTreeMap<String, ForeignFile>,
    #[serde(default)]
    test_files: BTreeMap<String, ForeignFile>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ForeignFile {
    mutants: Vec<ForeignMutant>,
    tests: Vec<ForeignTest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ForeignMutant {
    mutator_name: String,
    location: Location,
    killed_by: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct ForeignTest {
    id: String,
    name: String,
}

impl EmbeddedSnapshot {
    pub fn new(snapshot: &Snapshot) -> Self {
        Self::with_imported_kills(snapshot, ImportedKills::new())
    }

    pub fn with_imported_kills(snapshot: &Snapshot, imported_kills: ImportedKills) -> Self {
        let snapshot = serde_json::value::to_raw_value(snapshot).expect("a snapshot has only string and number keys");
        Self { format: FORMAT, checksum: Digest::hash_bytes(snapshot.get()), snapshot, imported_kills }
    }

    fn decode(mut self) -> Option<ReportFile> {
        let json = self.snapshot.get();
        let snapshot = match self.format {
            // No result is reused from it, so its checksum does not matter.
            migration::FORMAT => serde_json::from_str::<SnapshotV1>(json).ok()?.convert(&mut self.imported_kills),
            _ => serde_json::from_str(json).ok().filter(|snapshot| {
                Digest::hash_bytes(json) == self.checksum || Digest::hash_json(snapshot) == self.checksum
            })?,
        };
        Some(ReportFile::Own(Box::new(snapshot), self.imported_kills))
    }
}

impl ReportFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = String::from_utf8_lossy_owned(std::fs::read(path).with_action("read", path)?);
        let text = text.trim_start_matches('\u{feff}');
        if let Ok(Envelope::<&RawValue> { hotmut }) = serde_json::from_str(text) {
            if let Ok(Header { format }) = serde_json::from_str(hotmut.get())
                && format > FORMAT
            {
                return Err(create_newer_format_error(path, format));
            }
            if let Some(file) = serde_json::from_str(hotmut.get()).ok().and_then(EmbeddedSnapshot::decode) {
                return Ok(file);
            }
        }
        Ok(match serde_json::from_str::<ForeignReport>(text) {
            Ok(report) => Self::Foreign(report.list_kills()),
            Err(_) if text.trim().is_empty() => Self::Invalid("it is empty".to_owned()),
            Err(cause) => Self::Invalid(format!("it is not a mutation report ({cause})")),
        })
    }
}

impl ForeignReport {
    fn list_kills(&self) -> ImportedKills {
        let test_names: BTreeMap<_, _> =
            self.test_files.values().flat_map(|file| &file.tests).map(|test| (&test.id, &test.name)).collect();
        let mutants = self.files.iter().flat_map(|(path, file)| file.mutants.iter().map(move |mutant| (path, mutant)));
        let create_kill = |(path, mutant): (&String, &ForeignMutant)| {
            let test_name = test_names.get(mutant.killed_by.as_ref()?.first()?)?;
            Some(ImportedKill::new(path, mutant.location.start, &mutant.mutator_name, test_name))
        };
        mutants.filter_map(create_kill).collect()
    }
}
