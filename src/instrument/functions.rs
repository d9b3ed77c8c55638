//! Lists the functions of a file, and derives function and mutant keys that edits to other functions do not change.
//!
//! Keys are stored, so they depend only on names in the source and on constants that are defined here.

use std::collections::HashMap;

use oxc_ast::AstKind;
use oxc_ast::ast::Expression;
use oxc_span::GetSpan;

use crate::digest::Digest;
use crate::model::{Location, SourceFunction};
use crate::mutators::{is_never_mutated, is_statement_test};
use crate::syntax::{LineIndex, Node, SyntaxTree, with_file_tree};

const CATEGORY_COUNT: usize = 21;

/// The category within which a mutable node is numbered. Changing a number changes stored mutant keys.
fn get_category(node: Node) -> Option<usize> {
    use AstKind::*;
    Some(match node.kind() {
        ArrayExpression(_) => 0,
        ArrowFunctionExpression(_) => 1,
        AssignmentExpression(_) => 2,
        BinaryExpression(_) => 3,
        BlockStatement(_) | FunctionBody(_) => 4,
        BooleanLiteral(_) => 5,
        CallExpression(_) => 6,
        ExpressionStatement(_) => 7,
        ForStatement(_) => 8,
        LogicalExpression(_) => 9,
        StaticMemberExpression(_) | ComputedMemberExpression(_) | PrivateFieldExpression(_) => 10,
        NewExpression(_) => 11,
        ObjectExpression(_) => 12,
        RegExpLiteral(_) => 13,
        StringLiteral(_) => 14,
        SwitchCase(_) => 15,
        TemplateLiteral(_) => 16,
        ThrowStatement(_) => 17,
        UnaryExpression(_) => 18,
        UpdateExpression(_) => 19,
        ParenthesizedExpression(_) => return None,
        _ => return is_statement_test(node).then_some(20),
    })
}

pub struct FunctionIndex {
    /// In pre-order, starting with the top level.
    pub functions: Vec<SourceFunction>,
    /// For each node: the index of its function, and the number of earlier nodes of its category in that function.
    node_positions: Vec<(u32, u32)>,
}

impl FunctionIndex {
    pub fn new(tree: &SyntaxTree) -> Self {
        let path = tree.input.path;
        let top_level = SourceFunction { key: Digest::hash_bytes("").xor_path(path), ..SourceFunction::default() };
        let (mut functions, mut node_positions, mut skipped_end) = (vec![top_level], vec![(0, 0)], 0);
        let (mut category_counts, mut name_counts) = (vec![[0; CATEGORY_COUNT]], HashMap::new());
        for node in tree.nodes().skip(1) {
            let mut function = node_positions[node.parent().index()].0;
            if node.is_function_body() {
                let (parent_index, name) = (function, get_function_name(node.owner()));
                let count = name_counts.entry((parent_index, name)).and_modify(|count| *count += 1).or_insert(0u32);
                let key = derive_key(&functions[parent_index as usize], path, name, &count.to_le_bytes());
                function = functions.len() as u32;
                functions.push(SourceFunction { key, parent_index, body: node.span(), switch_index: None });
                category_counts.push([0; CATEGORY_COUNT]);
            }
            // Literals in types are not counted, because fingerprints omit some types.
            if is_never_mutated(node) {
                skipped_end = skipped_end.max(node.subtree_end());
            }
            let category = get_category(node).filter(|_| skipped_end <= node.index());
            let count = category.map(|category| &mut category_counts[function as usize][category]);
            node_positions.push((function, count.map_or(0, |count| std::mem::replace(count, *count + 1))));
        }
        Self { functions, node_positions }
    }

    pub fn get_enclosing_function(&self, node: Node) -> u32 {
        self.node_positions[node.index()].0
    }

    /// `variant` is the index among the mutants that `mutator` generates for `node`.
    pub fn get_mutant_key(&self, node: Node, mutator: &str, variant: u32) -> Digest {
        let (path, (function, ordinal)) = (node.tree.input.path, self.node_positions[node.index()]);
        let category = get_category(node).expect("every mutated node has a category") as u32;
        let position = [category, ordinal, variant].map(u32::to_le_bytes);
        derive_key(&self.functions[function as usize], path, mutator, position.as_flattened())
    }
}

/// The key of a function or mutant in `parent`. `path` is applied last, so that the key can move to a renamed file.
fn derive_key(parent: &SourceFunction, path: &str, name: &str, position: &[u8]) -> Digest {
    parent.key.xor_path(path).chain_bytes(name).chain_bytes(position).xor_path(path)
}

/// The named functions in pre-order. Anonymous callbacks, which have only the name of their callee, are omitted.
pub fn find_named_functions(path: &str, text: &str) -> Vec<(Location, String)> {
    let lines = LineIndex::new(text);
    let describe = |function: Node| {
        let has_own_name = function.kind().as_function().is_some_and(|function| function.id.is_some());
        let (name, is_callback) = (get_function_name(function), function.owner().kind().as_call_expression().is_some());
        (has_own_name || !(name.is_empty() || is_callback))
            .then(|| (lines.get_location(function.span()), name.to_owned()))
    };
    let find = |tree: &SyntaxTree| {
        tree.nodes().filter(|node| node.is_function_body()).filter_map(|body| describe(body.owner())).collect()
    };
    with_file_tree(path, text, find).unwrap_or_default()
}

fn get_function_name<'a>(function: Node<'_, 'a>) -> &'a str {
    let own_name = function.kind().as_function().and_then(|function| Some(function.id.as_ref()?.span));
    let contextual_name = match function.owner().kind() {
        AstKind::VariableDeclarator(variable) => variable.id.get_binding_identifier().map(|id| id.span),
        AstKind::ObjectProperty(property) if !property.key.is_computed() => Some(property.key.span()),
        AstKind::ObjectMethodProperty(method) if !method.key.is_computed() => Some(method.key.span()),
        AstKind::MethodDefinition(method) if !method.key.is_computed() => Some(method.key.span()),
        AstKind::PropertyDefinition(field) if !field.key.is_computed() => Some(field.key.span()),
        AstKind::AssignmentExpression(assignment) => match assignment.left.as_member_expression() {
            Some(member) => member.static_property_info().map(|(span, _)| span),
            None => assignment.left.get_identifier_name().map(|_| assignment.left.span()),
        },
        AstKind::CallExpression(call) => match &call.callee {
            Expression::StaticMemberExpression(callee) => Some(callee.property.span),
            callee => callee.get_identifier_reference().map(|id| id.span),
        },
        _ => None,
    };
    own_name.or(contextual_name).map_or("", |span| function.tree.slice(span).trim_matches(['"', '\'']))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::instrument::tests::instrument_text;

    fn get_mutant_keys(text: &str) -> Vec<Digest> {
        instrument_text("a.ts", text).mutants.iter().map(|mutant| mutant.key).collect()
    }

    #[test]
    fn names_object_methods_and_accessors() {
        let text = "x = { a() {}, get 'b-c'() {}, set 1(v) {}, [d]() {}, e: () => 1 }";
        let names: Vec<_> = find_named_functions("a.js", text).into_iter().map(|(_, name)| name).collect();
        assert_eq!(names, ["a", "b-c", "1", "e"]);
    }

    /// A failure means that stored results no longer match their mutants.
    #[test]
    fn keeps_pinned_key_values() {
        let file = instrument_text("a.ts", "const a = 'b'; const o = { m(c) { if (c) return () => c + 1 } }");
        let function_keys = Vec::from_iter(file.functions.iter().map(|function| function.key));
        let mutant_keys = Vec::from_iter(file.mutants.iter().map(|mutant| mutant.key));
        assert_eq!(
            serde_json::to_string(&function_keys).unwrap(),
            "[1574918904969145,904302009786416,1259417645836081]"
        );
        let expected: [u64; 7] = [
            586435008368665,
            337820832983672,
            715638405949271,
            2087416719869341,
            2542427269919258,
            4392609168346912,
            3668929946142182,
        ];
        assert_eq!(serde_json::json!(mutant_keys), serde_json::json!(expected));
    }

    #[test]
    fn keeps_mutant_keys_when_formatting_types_or_other_functions_change() {
        let keys = get_mutant_keys("x = 'a'; function f(b) { if (b) return b + 1 }");
        assert_eq!(keys, get_mutant_keys("type T = 't'\nx = (\"a\")\nfunction f(b) {\n  if ((b)) return (b + 1);\n}"));
        let extended = get_mutant_keys("function g() { return 1 + 2 } x = 'a'; function f(b) { if (b) return b + 1 }");
        assert_eq!(keys, extended[2..]);
    }

    #[test]
    fn assigns_distinct_keys_to_all_mutants() {
        let text = "if (a) b?.c; if (this) d?.[0]; while (1) f(); f(() => 1, () => 1); for (;;) throw new E(/a+b+/);\n\
                    switch (a) { case 1: a += -b; default: a++ } x = [{ a }, !true, `a`, '', new Array(), a < b || c]";
        let keys = get_mutant_keys(text);
        assert_eq!(keys.iter().collect::<std::collections::HashSet<_>>().len(), keys.len());
    }
}
