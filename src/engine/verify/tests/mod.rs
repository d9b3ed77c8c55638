//! Tests of the verdict rules against a simulated executor.
//!
//! A test describes a group as one list of [`simulator::Behavior`]s for each of its tests. It then asserts the outcome
//! of a step, and the log of the executions that the step has requested.

mod confirmation;
mod detection;
mod fixture;
mod flakiness;
mod hot_run;
mod partial_run;
mod properties;
mod reliability;
mod retries;
mod simulator;
mod spot_check;
mod value_probe;
mod verdict;
mod verification;

use super::*;
use crate::model::IsolationLevel::{Edit, Fresh, Hot, Reload};
use crate::model::{Status, Verdict};
use fixture::*;
use simulator::{Behavior, Behavior::*, Condition::*, Failure::*};
