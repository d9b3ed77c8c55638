//! The objects that keep state between runs. Each of their operations is a task.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hotmut::Cancellation;
use hotmut::commands::{mcp, watch};
use hotmut::report::Emit;
use napi::bindgen_prelude::*;
use napi_derive::napi;

use crate::convert::{RunInput, catch_panic, parse_json, to_js_error};
use crate::task::{TaskHandle, start_task};

fn start_session_task<S: Send + 'static, T: serde::Serialize>(
    session: &Arc<Mutex<S>>,
    on_json: Function<String, ()>,
    operation: impl FnOnce(&mut S, &Cancellation, Emit) -> hotmut::Result<T> + Send + 'static,
) -> Result<TaskHandle> {
    let session = Arc::clone(session);
    start_task(on_json, true, move |cancellation, emit| {
        catch_panic(|| operation(&mut lock(&session), cancellation, emit))
    })
}

/// Ignores poisoning, since the task that panicked has reported it, and the next one may succeed.
fn lock<S>(session: &Mutex<S>) -> MutexGuard<'_, S> {
    session.lock().unwrap_or_else(PoisonError::into_inner)
}

#[napi]
pub struct WatchSession(Arc<Mutex<watch::WatchSession>>);

#[napi]
impl WatchSession {
    #[napi(constructor, catch_unwind)]
    pub fn new(options: String, config_file: Option<String>, host: String) -> Result<Self> {
        let session = watch::WatchSession::new(parse_json(&options)?, config_file, parse_json(&host)?);
        Ok(Self(Arc::new(Mutex::new(session.map_err(to_js_error)?))))
    }

    /// `config` is `{ Ok: [options, warnings] }` or `{ Err: message }`.
    #[napi(catch_unwind)]
    pub fn run_round(&self, config: String, on_json: Function<String, ()>) -> Result<TaskHandle> {
        let config = parse_json::<std::result::Result<_, String>>(&config)?.map_err(hotmut::Error::Config);
        start_session_task(&self.0, on_json, |session, cancellation, emit| {
            session.run_round(config, cancellation, emit)
        })
    }

    #[napi(catch_unwind)]
    pub fn wait_for_changes(&self, on_json: Function<String, ()>) -> Result<TaskHandle> {
        start_session_task(&self.0, on_json, |session, cancellation, _| session.wait_for_changes(cancellation))
    }

    #[napi]
    pub fn close(&self) {
        lock(&self.0).close();
    }
}

#[napi]
#[derive(Default)]
pub struct McpServer(Arc<Mutex<mcp::McpServer>>);

#[napi]
impl McpServer {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi(catch_unwind)]
    pub fn get_description(&self) -> String {
        mcp::describe_server().to_string()
    }

    #[napi(catch_unwind)]
    pub fn call_tool(&self, call: String, input: RunInput, on_json: Function<String, ()>) -> Result<TaskHandle> {
        let (call, input) = (parse_json(&call)?, input.parse()?);
        start_session_task(&self.0, on_json, move |server, cancellation, emit| {
            server.call_tool(call, input.get_context(emit), cancellation)
        })
    }

    #[napi]
    pub fn close(&self) {
        lock(&self.0).close();
    }
}
