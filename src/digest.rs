//! Short hashes that are the same on every machine.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A 52-bit hash, which a JavaScript number represents exactly.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Digest(u64);

impl Digest {
    /// The digest of an input that could not be hashed. It matches no digest, and propagates through chaining.
    pub const UNKNOWN: Self = Self(0);

    pub fn hash_bytes(bytes: impl AsRef<[u8]>) -> Self {
        Self::from_hash(xxh3_64(bytes.as_ref()))
    }

    pub fn hash_json(value: &impl Serialize) -> Self {
        serde_json::to_vec(value).map_or(Self::UNKNOWN, Self::hash_bytes)
    }

    pub fn chain_bytes(self, bytes: impl AsRef<[u8]>) -> Self {
        if self == Self::UNKNOWN { self } else { Self::from_hash(xxh3_64_with_seed(bytes.as_ref(), self.0)) }
    }

    pub fn chain_digest(self, other: Self) -> Self {
        if other == Self::UNKNOWN { other } else { self.chain_bytes(other.0.to_le_bytes()) }
    }

    pub fn matches(self, other: Self) -> bool {
        self == other && self != Self::UNKNOWN
    }

    /// Makes a key specific to `path`. The operation is its own inverse, so a key can be moved to a renamed file.
    pub fn xor_path(self, path: &str) -> Self {
        Self(self.0 ^ Self::hash_bytes(path).0)
    }

    fn from_hash(hash: u64) -> Self {
        Self((hash >> 12).max(1))
    }
}

impl FromIterator<Digest> for Digest {
    fn from_iter<I: IntoIterator<Item = Digest>>(digests: I) -> Self {
        digests.into_iter().fold(Self::hash_bytes(""), Self::chain_digest)
    }
}

#[test]
fn unknown_propagates_and_the_path_operation_is_its_own_inverse() {
    let digest = Digest::hash_bytes("a");
    assert_eq!([Digest::UNKNOWN.chain_bytes("a"), digest.chain_digest(Digest::UNKNOWN)], [Digest::UNKNOWN; 2]);
    assert!(digest.matches(digest) && !Digest::UNKNOWN.matches(Digest::UNKNOWN));
    assert_ne!(digest.xor_path("a.js"), digest);
    assert_eq!(digest.xor_path("a.js").xor_path("a.js"), digest);
}
