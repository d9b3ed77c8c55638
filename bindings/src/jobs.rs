//! The operations that take a [`RunInput`].

use std::sync::{Arc, mpsc};

use hotmut::commands::{self, Job};
use hotmut::config::LogLevel;
use hotmut::report::{Event, RunContext};
use napi::bindgen_prelude::*;
use napi_derive::napi;

use crate::convert::{ParsedInput, RunInput, catch_panic, parse_json, to_js_error, to_json};
use crate::task::{TaskHandle, start_task};

/// Without `needs_report`, the result has no report, and no progress events are sent.
#[napi(catch_unwind)]
pub fn start_job(
    job: String,
    input: RunInput,
    needs_report: bool,
    warm_pool: Option<&WarmWorkerPool>,
    on_json: Function<String, ()>,
) -> Result<TaskHandle> {
    let (job, input) = (parse_json::<Job>(&job)?, input.parse()?);
    let warm_pool = warm_pool.map(|pool| Arc::clone(&pool.0));
    start_task(on_json, needs_report, move |cancellation, emit| {
        let context = input.get_context(emit);
        let mut result = catch_panic(|| job.execute(context, cancellation, warm_pool.as_deref()))
            .inspect_err(|message| context.log_to_file(LogLevel::Fatal, message))?;
        result.report.take_if(|_| !needs_report);
        Ok(result)
    })
}

#[napi(catch_unwind)]
pub fn log_message(input: RunInput, level: String, message: String) -> Result<Option<String>> {
    let level = serde_json::from_value(level.into()).map_err(to_js_error)?;
    Ok(capture_output(&input.parse()?, |context| context.log(level, &message)).1.pop())
}

#[napi(catch_unwind)]
pub fn discover_mutants(input: RunInput) -> Result<String> {
    let (result, log_lines) = capture_output(&input.parse()?, commands::discover);
    to_json(result.map(|result| (result, log_lines)))
}

/// Returns the result of `operation`, and the texts that it has printed.
fn capture_output<T>(input: &ParsedInput, operation: impl FnOnce(&RunContext) -> T) -> (T, Vec<String>) {
    let (sender, texts) = mpsc::channel();
    let result = operation(&input.get_context(&|event| {
        if let Event::Output { text, .. } = event {
            drop(sender.send(text.to_owned()));
        }
    }));
    (result, texts.try_iter().collect())
}

#[napi]
#[derive(Default)]
pub struct WarmWorkerPool(Arc<hotmut::WarmWorkerPool>);

#[napi]
impl WarmWorkerPool {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Does not block. If it fails, the next run fails with the same error and reports it.
    #[napi(catch_unwind)]
    pub fn warm_up(&self, input: RunInput) -> Result<()> {
        let (pool, input) = (Arc::clone(&self.0), input.parse()?);
        std::thread::spawn(move || catch_panic(|| pool.warm_up(&input.options, &input.request, &input.host)));
        Ok(())
    }

    #[napi]
    pub fn close(&self) {
        self.0.close();
    }
}
