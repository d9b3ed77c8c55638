//! Runs an operation on its own thread, and sends its events to JavaScript. The last event is `done` or `failed`.

use std::sync::Arc;

use hotmut::Cancellation;
use hotmut::report::{Emit, Event};
use napi::bindgen_prelude::*;
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi_derive::napi;
use serde_json::json;

#[napi]
pub struct TaskHandle(Arc<Cancellation>);

#[napi]
impl TaskHandle {
    #[napi]
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

/// Without `sends_all_events`, it sends only the events that the host must handle.
pub(crate) fn start_task<T: serde::Serialize>(
    on_json: Function<String, ()>,
    sends_all_events: bool,
    operation: impl FnOnce(&Cancellation, Emit) -> std::result::Result<T, String> + Send + 'static,
) -> Result<TaskHandle> {
    let on_json = on_json.build_threadsafe_function().build()?;
    let cancellation = Arc::<Cancellation>::default();
    let handle = TaskHandle(Arc::clone(&cancellation));
    std::thread::spawn(move || {
        let send = |json: String| on_json.call(json, ThreadsafeFunctionCallMode::NonBlocking);
        let emit = |event: Event| {
            if sends_all_events || matches!(event, Event::Output { .. } | Event::Upload { .. }) {
                send(serde_json::to_string(&event).unwrap_or_default());
            }
        };
        send(match operation(&cancellation, &emit).map(|result| serde_json::to_string(&result).unwrap_or_default()) {
            Ok(result) => format!(r#"{{"type":"done","result":{result}}}"#),
            Err(message) => json!({ "type": "failed", "message": message }).to_string(),
        });
    });
    Ok(handle)
}
