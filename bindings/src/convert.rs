//! The conversions that the exports share.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hotmut::config::{Options, RunRequest};
use hotmut::model::Host;
use hotmut::report::{Emit, RunContext};
use napi::{Error, Result};
use napi_derive::napi;

pub fn to_js_error(error: impl ToString) -> Error {
    Error::from_reason(error.to_string())
}

pub fn parse_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(to_js_error)
}

pub fn to_json(result: hotmut::Result<impl serde::Serialize>) -> Result<String> {
    serde_json::to_string(&result.map_err(to_js_error)?).map_err(to_js_error)
}

/// Converts a panic to an error message, so that it does not terminate the host process.
pub fn catch_panic<T>(operation: impl FnOnce() -> hotmut::Result<T>) -> std::result::Result<T, String> {
    let result = catch_unwind(AssertUnwindSafe(operation))
        .map_err(|_| "hotmut failed with an internal error. Please report it with the lines above.")?;
    result.map_err(|error| error.to_string())
}

#[napi(object)]
pub struct RunInput {
    pub options: String,
    pub host: String,
    pub targets: Option<String>,
    pub emits_plan_events: Option<bool>,
}

/// The values that a [`RunContext`] borrows.
pub struct ParsedInput {
    pub options: Options,
    pub request: RunRequest,
    pub host: Host,
}

impl RunInput {
    pub fn parse(&self) -> Result<ParsedInput> {
        let options = parse_json(&self.options)?;
        let mut request = RunRequest::new(&options);
        request.emits_plan_events = self.emits_plan_events.unwrap_or(false);
        request.filter.targets = self.targets.as_deref().map(parse_json).transpose()?;
        Ok(ParsedInput { options, request, host: parse_json(&self.host)? })
    }
}

impl ParsedInput {
    pub fn get_context<'a>(&'a self, emit: Emit<'a>) -> RunContext<'a> {
        RunContext { options: &self.options, request: &self.request, host: &self.host, emit }
    }
}
