//! The part of a run that one of several machines executes.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// 1-based.
    pub index: usize,
    pub count: usize,
}

impl Shard {
    /// Parses `index/count`.
    pub fn parse(text: &str) -> Option<Self> {
        let (index, count) = text.split_once('/')?;
        Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
            .filter(|shard| (1..=shard.count).contains(&shard.index))
    }

    /// Whether the item at the 0-based `item_index` is assigned to this shard, round-robin.
    pub fn contains(self, item_index: usize) -> bool {
        item_index % self.count + 1 == self.index
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}
