//! Hashes scripts by their syntax, so that formatting and comments do not affect the digests.

mod canonical;
pub mod environment;
mod normal_form;
mod script;
mod test_file;
mod test_locator;

pub use script::{ScriptFingerprint, hash_type_declarations};
pub use test_file::TestFileFingerprint;
pub use test_locator::TestLocator;
