//! One character for each mutant that was run.

use anstyle::AnsiColor::{Red, Yellow};

use super::Reporter;
use crate::model::Status;
use crate::report::{MutantResult, Progress, RunContext};

pub struct DotsReporter;

impl Reporter for DotsReporter {
    fn on_mutant(&mut self, mutant: &MutantResult, _: &Progress, context: &RunContext) {
        match mutant.status {
            Status::Killed => context.print("."),
            Status::Survived => context.print(&context.colorize(Red, "S")),
            Status::Timeout => context.print(&context.colorize(Yellow, "T")),
            Status::RuntimeError => context.print(&context.colorize(Yellow, "E")),
            _ => {}
        }
    }

    fn on_stop(&mut self, context: &RunContext) {
        context.print("\n");
    }
}
