//! The mutators, one per file. Each returns the replacements for a given node.

mod mutation;

use crate::syntax::Node;

pub(crate) use conditional_expression::{find_omitted_test_offset, is_statement_test};
pub(crate) use mutation::Mutation;
pub(crate) use regex::find_exceeded_regex_limit;

macro_rules! mutators {
    ($($module:ident => $name:literal,)*) => {
        $(mod $module;)*
        pub(crate) const MUTATORS: &[(&str, fn(Node) -> Vec<Mutation>)] = &[$(($name, $module::mutate)),*];
    };
}

// The order is StrykerJS's, and determines the mutant ids within a node.
mutators! {
    arithmetic_operator => "ArithmeticOperator",
    array_declaration => "ArrayDeclaration",
    arrow_function => "ArrowFunction",
    bitwise_operator => "BitwiseOperator",
    block_statement => "BlockStatement",
    boolean_literal => "BooleanLiteral",
    conditional_expression => "ConditionalExpression",
    call_expression => "CallExpression",
    equality_operator => "EqualityOperator",
    logical_operator => "LogicalOperator",
    method_expression => "MethodExpression",
    object_literal => "ObjectLiteral",
    string_literal => "StringLiteral",
    unary_operator => "UnaryOperator",
    update_operator => "UpdateOperator",
    regex => "Regex",
    optional_chaining => "OptionalChaining",
    assignment_operator => "AssignmentOperator",
}

pub fn get_names() -> impl Iterator<Item = &'static str> {
    MUTATORS.iter().map(|(name, _)| *name)
}

/// Whether the subtree of `node` is an import, a decorator or a type. StrykerJS treats all of `e as T` as a type.
pub(crate) fn is_never_mutated(node: Node) -> bool {
    use oxc_ast::AstKind::*;
    match node.kind() {
        VariableDeclaration(declaration) => declaration.declare,
        TSNamespaceDeclaration(namespace) => namespace.declare,
        Function(function) => function.body.is_none(),
        ImportDeclaration(_) | TSImportEqualsDeclaration(_) | Decorator(_) => true,
        TSAsExpression(_) | TSTypeAnnotation(_) | TSImportType(_) | TSLiteralType(_) => true,
        TSTypeParameterDeclaration(_) | TSTypeParameterInstantiation(_) => true,
        TSInterfaceDeclaration(_) | TSTypeAliasDeclaration(_) | TSEnumDeclaration(_) => true,
        TSExternalModuleDeclaration(_) | TSGlobalDeclaration(_) => true,
        _ => false,
    }
}
