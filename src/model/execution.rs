//! What a worker reports about one execution of tests.

use super::{ComparisonKind, TestIndex};

/// Declares types of the worker protocol, which derive the given serde trait and reject unknown fields. `cargo test`
/// writes their TypeScript declarations to `js/generated/protocol.ts`.
macro_rules! protocol_types {
    ($serde_trait:ident: $($item:item)*) => {$(
        #[derive(Debug, Clone, serde::$serde_trait)]
        #[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "protocol.ts"))]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        $item
    )*};
}
pub(crate) use protocol_types;

#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(from = "ReportedFailure")]
pub struct TestFailure {
    /// `None` for a failure outside the tests, as when a module does not load.
    pub test: Option<TestIndex>,
    pub message: String,
    /// A real-time limit expired, which machine load can cause.
    pub timed_out: bool,
}

protocol_types! { Serialize:
    /// Requests that the values at the active mutant's switch are recorded.
    #[derive(Copy)]
    #[cfg_attr(test, ts(rename = "ValueProbeRequest"))]
    pub struct ValueProbe {
        #[cfg_attr(test, ts(type = r#""truth" | "value" | "matches" | "calls""#))]
        pub comparison: ComparisonKind,
        /// The switch selects a copy of the original code, and not the mutant.
        #[serde(skip)]
        pub is_original: bool,
        pub takes_samples: bool,
    }
}

protocol_types! { Deserialize:
    pub struct ReportedFailure {
        #[cfg_attr(test, ts(optional))]
        test: Option<TestIndex>,
        message: String,
        /// False for a load, for a plugin, and after the stall detector has fired the runner's timeout early.
        can_be_timeout: bool,
    }

    /// The values that a switch produced during one load or run.
    #[derive(Default, PartialEq)]
    pub struct RecordedValues {
        pub count: u64,
        pub digest: i32,
        /// The value of every evaluation, if it was always the same boolean.
        pub constant_value: Option<bool>,
        /// `digest` omits a part of some value.
        pub is_partial: bool,
        pub samples: Vec<RecordedValue>,
    }

    #[derive(PartialEq)]
    pub struct RecordedValue {
        #[cfg_attr(test, ts(optional))]
        pub test: Option<TestIndex>,
        pub digest: i32,
        pub text: String,
        pub inputs: String,
    }
}

/// Runners identify a timeout only by its message. The messages of hotmut's own failures must not match.
impl From<ReportedFailure> for TestFailure {
    fn from(ReportedFailure { test, message, can_be_timeout }: ReportedFailure) -> Self {
        let lowercase = message.to_ascii_lowercase();
        let is_match = ["timeout", "time out", "timedout", "timed out"].iter().any(|text| lowercase.contains(text));
        Self { test, message, timed_out: can_be_timeout && is_match }
    }
}

#[cfg(test)]
impl ts_rs::TS for TestIndex {
    type WithoutGenerics = Self;
    type OptionInnerType = Self;

    fn name(config: &ts_rs::Config) -> String {
        u32::name(config)
    }

    fn inline(config: &ts_rs::Config) -> String {
        u32::inline(config)
    }
}

#[test]
fn classifies_timeouts_by_message() {
    let is_timeout = |message: &str, can_be_timeout| {
        TestFailure::from(ReportedFailure { test: None, message: message.to_owned(), can_be_timeout }).timed_out
    };
    for message in ["Timeout of 2000ms exceeded", "Test timed out in 5000ms", "connect ETIMEDOUT", "TIME OUT"] {
        assert!(is_timeout(message, true) && !is_timeout(message, false), "{message}");
    }
    assert!(!is_timeout("expected time to be out of range", true));
}
