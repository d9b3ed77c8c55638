//! Prints the schemata of a file, and lists its mutants on standard error.
//!
//! `cargo run --example instrument -- example/src/shipping.js`

use std::error::Error;

use hotmut::instrument::{InstrumentOptions, SourceFile, instrument};
use hotmut::model::Position;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("Missing argument: the path of the file to instrument.")?;
    let text = std::fs::read_to_string(&path).map_err(|error| format!("Cannot read {path}: {error}."))?;
    let output = instrument(vec![SourceFile { path, text, ranges: None }], &InstrumentOptions::default())?;
    for file in &output.files {
        for mutant in &file.mutants {
            let Position { line, column } = mutant.location.start;
            eprintln!("{}:{line}:{column} {} {}", file.path, mutant.mutator, mutant.replacement);
        }
        print!("{}", file.schemata.as_ref().unwrap_or(&file.source));
    }
    Ok(())
}
