//! The result of building a section, and the JSON that several sections share.

use serde_json::{Value, json};

use crate::report::MutantResult;
use crate::report::render::block::Block;

pub struct Section {
    pub data: Value,
    pub blocks: Vec<Block>,
}

impl Section {
    pub fn new(data: Value, introduction: String, blocks: impl IntoIterator<Item = Option<Block>>) -> Self {
        Self {
            data,
            blocks: [Block::Paragraph(introduction)].into_iter().chain(blocks.into_iter().flatten()).collect(),
        }
    }
}

pub fn serialize_mutant(path: &str, mutant: &MutantResult) -> Value {
    let MutantResult { id, location, mutator_name, replacement, status, cause, .. } = mutant;
    let data = json!({
        "id": id, "file": path, "location": location, "mutatorName": mutator_name, "replacement": replacement,
        "status": status,
    });
    if cause.is_some() { with_field(data, "cause", cause) } else { data }
}

pub fn with_field(mut object: Value, key: &str, value: impl serde::Serialize) -> Value {
    object[key] = json!(value);
    object
}
