//! What a result depends on besides the instrumented code.

use std::collections::BTreeMap;

use super::protocol_types;
use crate::digest::Digest;

protocol_types! { Deserialize:
    /// An access that a worker has reported.
    pub struct ObservedInput {
        pub kind: AccessKind,
        /// An absolute path, or the name of a variable.
        pub name: String,
        /// It may be cached in memory, and so affect other test groups without another access.
        pub is_common: bool,
    }

    #[derive(Copy, PartialEq)]
    pub enum AccessKind {
        /// Evaluated as a module.
        Module,
        /// Read by a tool or a dependency, perhaps to compile it.
        Loaded,
        Data,
        Presence,
        Listing,
        Variable,
        /// Work that cannot be observed, and so may read any file.
        Tree,
        /// A test has read a file that a test wrote.
        OwnOutput,
    }
}

record! {
    /// `incremental::InputHasher` defines the digest of each.
    #[derive(Copy, Eq, PartialOrd, Ord, Hash)]
    pub enum InputKind {
        Settings,
        Machine,
        Configs,
        Syntax,
        Imports,
        Data,
        Presence,
        Listing,
        Variable,
        VariablesIn,
        Package,
        /// All files, with only the top level of the instrumented ones.
        Tree,
        /// All files, whole.
        Project,
    }

    /// Inputs by kind and name, with their digests.
    #[derive(Default)]
    pub struct Inputs(BTreeMap<InputKind, BTreeMap<String, Digest>>);
}

impl ObservedInput {
    pub fn new(kind: AccessKind, path: &std::path::Path) -> Self {
        Self { kind, name: path.display().to_string(), is_common: false }
    }
}

impl InputKind {
    /// Whether it lies outside the project's files.
    pub fn is_machine_specific(self) -> bool {
        matches!(self, Self::Machine | Self::Variable | Self::VariablesIn | Self::Package)
    }
}

impl Inputs {
    pub fn iter(&self) -> impl Iterator<Item = (InputKind, &str, Digest)> {
        self.0.iter().flat_map(|(&kind, named)| named.iter().map(move |(name, &digest)| (kind, name.as_str(), digest)))
    }

    pub fn get(&self, kind: InputKind, name: &str) -> Option<Digest> {
        self.0.get(&kind)?.get(name).copied()
    }

    /// An input that is added with two different digests matches nothing afterwards.
    pub fn add(&mut self, kind: InputKind, name: &str, digest: Digest) {
        let stored = self.0.entry(kind).or_default().entry(name.to_owned()).or_insert(digest);
        if *stored != digest {
            *stored = Digest::UNKNOWN;
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        other.iter().for_each(|(kind, name, digest)| self.add(kind, name, digest));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<Name: AsRef<str>> FromIterator<(InputKind, Name, Digest)> for Inputs {
    fn from_iter<I: IntoIterator<Item = (InputKind, Name, Digest)>>(entries: I) -> Self {
        let mut inputs = Self::default();
        entries.into_iter().for_each(|(kind, name, digest)| inputs.add(kind, name.as_ref(), digest));
        inputs
    }
}
