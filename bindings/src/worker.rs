//! The exports that `js/worker` calls in test processes.

use napi::Result;
use napi_derive::napi;

use crate::convert::to_js_error;

#[napi(catch_unwind)]
pub fn expose_scopes(file: String, code: String, is_module: bool) -> Option<String> {
    hotmut::instrument::expose_scopes(&file, &code, is_module)
}

#[napi]
pub fn lead_process_group() {
    hotmut::lead_process_group();
}

#[napi]
pub fn restrict_process(writable_directories: Vec<String>) {
    hotmut::restrict_process(&Vec::from_iter(writable_directories.into_iter().map(Into::into)));
}

/// Denies the access if the connection to `socket` fails.
#[napi]
pub fn request_access(socket: String, request: String) -> bool {
    hotmut::request_access(socket.as_ref(), &request).unwrap_or(false)
}

/// A lock between processes, which the operating system releases when its holder exits.
#[napi]
pub struct FileLock(std::fs::File);

#[napi]
impl FileLock {
    #[napi(constructor)]
    pub fn new(path: String) -> Result<Self> {
        std::fs::File::create(path).map(Self).map_err(to_js_error)
    }

    #[napi]
    pub fn try_lock(&self) -> bool {
        self.0.try_lock().is_ok()
    }

    #[napi]
    pub fn unlock(&self) -> Result<()> {
        self.0.unlock().map_err(to_js_error)
    }
}
