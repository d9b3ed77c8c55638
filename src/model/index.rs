//! One type for each index space of a run.

use oxc_index::define_index_type;

define_index_type! {
    /// A test group's index among all that the runner has found. The engine and the snapshot share it.
    pub struct GroupIndex = u32;
    DISPLAY_FORMAT = "{}";
}

define_index_type! {
    /// A test's index in its group, in declaration order.
    pub struct TestIndex = u32;
}

define_index_type! {
    /// A mutant's index among the run's enabled mutants.
    pub struct MutantIndex = u32;
}

define_index_type! {
    /// A file's index among the run's mutated files.
    pub struct FileIndex = u32;
}

/// A mutant switch or a coverage counter in the schemata.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SwitchId {
    pub file: FileIndex,
    /// Counted in source order within `file`.
    pub index: u32,
}
