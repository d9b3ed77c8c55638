//! Remembers which test has killed a mutant at each switch, because it is likely to kill the neighboring mutants too.

use std::collections::BTreeMap;

use crate::model::{GroupIndex, SwitchId, TestIndex};

#[derive(Default)]
pub struct KillingTestCache(BTreeMap<(GroupIndex, SwitchId), TestIndex>);

impl KillingTestCache {
    pub fn insert(&mut self, group: GroupIndex, switch: SwitchId, killer: TestIndex) {
        self.0.insert((group, switch), killer);
    }

    /// The killer in `group` at the nearest switch of the same file.
    pub fn find_nearest(&self, group: GroupIndex, switch: SwitchId) -> Option<TestIndex> {
        let to_key = |index| (group, SwitchId { index, ..switch });
        let next = self.0.range(to_key(switch.index)..=to_key(u32::MAX)).next();
        let previous = self.0.range(to_key(0)..to_key(switch.index)).next_back();
        let nearest = next.into_iter().chain(previous).min_by_key(|((_, other), _)| other.index.abs_diff(switch.index));
        nearest.map(|(_, killer)| *killer)
    }
}
