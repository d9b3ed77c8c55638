//! The library's `instrument`, on a thread of Node's pool.

use hotmut::instrument::{InstrumentOptions, SourceFile};
use hotmut::model::MutatedFile;
use hotmut::report::MutantResult;
use napi::bindgen_prelude::*;
use napi_derive::napi;

use crate::convert::{catch_panic, parse_json, to_js_error, to_json};

#[napi(object)]
pub struct InputFile {
    pub name: String,
    pub content: String,
    /// Locations, as JSON.
    pub ranges: Option<String>,
}

pub struct InstrumentTask(Vec<SourceFile>, InstrumentOptions);

#[napi]
impl Task for InstrumentTask {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> Result<String> {
        let files = std::mem::take(&mut self.0);
        let result = catch_panic(|| hotmut::instrument::instrument(files, &self.1)).map_err(to_js_error)?;
        let convert_file = |file: &MutatedFile| {
            let mutants: Vec<_> = file.mutants.iter().map(MutantResult::from_untested).collect();
            (file.path.clone(), file.schemata.as_ref().unwrap_or(&file.source).clone(), mutants)
        };
        to_json(Ok((Vec::from_iter(result.files.iter().map(convert_file)), result.warnings)))
    }

    fn resolve(&mut self, _: Env, output: String) -> Result<String> {
        Ok(output)
    }
}

#[napi(catch_unwind)]
pub fn instrument(files: Vec<InputFile>, excluded_mutations: Vec<String>) -> Result<AsyncTask<InstrumentTask>> {
    let convert_file = |InputFile { name, content, ranges }| {
        Ok(SourceFile { path: name, text: content, ranges: ranges.as_deref().map(parse_json).transpose()? })
    };
    let options = InstrumentOptions { excluded_mutations, ..InstrumentOptions::default() };
    Ok(AsyncTask::new(InstrumentTask(files.into_iter().map(convert_file).collect::<Result<_>>()?, options)))
}
