//! The steps before instrumentation that need the project's npm packages, and so call a script in `js/plugins/`.

mod ignore_plugins;
mod syntax_check;

use std::io::Write;
use std::process::{Command, Stdio};

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, IoContext, Result};
use crate::model::Host;
pub use ignore_plugins::run_ignore_plugins;
pub use syntax_check::check_syntax;

/// Sends `request` to the script `file_name` in a new process. `hint` is the next step if there is no response.
fn call_host_script<T: DeserializeOwned>(host: &Host, file_name: &str, request: &Value, hint: &str) -> Result<T> {
    let mut command = Command::new(&host.node);
    command.arg(host.worker_dir.with_file_name("plugins").join(file_name)).current_dir(&host.dir);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().with_action("start", &host.node)?;
    // A write error means that the process has exited, which the missing response reports below.
    _ = child.stdin.take().map(|mut stdin| stdin.write_all(request.to_string().as_bytes()));
    let output = child.wait_with_output().with_action("wait for", &host.node)?;
    let response: Result<T, String> = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| {
        Err(format!("The process of {file_name} exited without a response ({}). {hint}", output.status))
    });
    response.map_err(Error::Config)
}
