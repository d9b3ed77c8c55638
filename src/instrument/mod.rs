//! Generates the mutants and schemata of source files.

mod compilers;
mod directives;
mod discovery;
mod functions;
mod host;
mod ignorers;
mod in_source_tests;
mod loops;
mod options;
mod placement;
mod runtime;
mod schemata;
mod scopes;
mod switches;
#[cfg(test)]
pub(crate) mod tests;
mod value_probes;

use rayon::prelude::*;

use crate::error::Result;
use crate::model::MutatedFile;
pub use crate::model::SourceFile;
pub use crate::syntax::{FlowSpan, FlowSpanKind};
use crate::syntax::{ParserInput, Printer, with_tree};
use discovery::{Discovery, discover_mutants};
use functions::FunctionIndex;
use ignorers::Ignorers;

pub(crate) use compilers::find_angular_constants;
pub(crate) use functions::find_named_functions;
pub(crate) use host::{check_syntax, run_ignore_plugins};
pub use options::{IgnoredNode, InstrumentOptions};
pub use scopes::expose_scopes;

#[derive(Debug, Default)]
pub struct Instrumented {
    pub files: Vec<MutatedFile>,
    pub warnings: Vec<String>,
}

/// Instruments `files` in parallel, and assigns mutant ids in the order of the files.
pub fn instrument(files: Vec<SourceFile>, options: &InstrumentOptions) -> Result<Instrumented> {
    let ignorers = Ignorers::new(options)?;
    let results: Vec<_> = files.into_par_iter().map(|file| instrument_file(file, options, &ignorers)).collect();
    let (mut output, mut first_id) = (Instrumented::default(), 0);
    for result in results {
        let (mut file, id_count, warnings) = result?;
        file.mutants.iter_mut().for_each(|mutant| mutant.id += first_id);
        first_id += id_count;
        output.files.push(file);
        output.warnings.extend(warnings);
    }
    Ok(output)
}

/// Returns the file, the number of mutant ids that it uses, and the warnings.
fn instrument_file(
    SourceFile { path, text, ranges }: SourceFile,
    options: &InstrumentOptions,
    ignorers: &Ignorers,
) -> Result<(MutatedFile, u32, Vec<String>)> {
    let flow_spans = options.flow_spans.get(&path).map_or_default(Vec::as_slice);
    let input = ParserInput::new(&path, &text)?.erase_flow(flow_spans);
    let (mutants, functions, schemata, id_count, warnings) = with_tree(&input, |tree| {
        let (printer, mut index) = (Printer::new(tree), FunctionIndex::new(tree));
        let Discovery { mut candidates, id_count, warnings } =
            discover_mutants(tree, ranges.as_deref(), ignorers, &index, &printer)?;
        let schemata = schemata::build_schemata(tree, &printer, &mut candidates, &mut index.functions, options);
        let mutants = candidates.into_iter().map(|candidate| candidate.mutant).collect();
        Ok((mutants, index.functions, schemata, id_count, warnings))
    })
    .flatten()?;
    let key = runtime::get_file_key(&path);
    Ok((MutatedFile { path, source: text, mutants, functions, key, schemata }, id_count, warnings))
}
