// Locates Flow's syntax in a tree from Babel, Hermes or flow-parser, which use the same names for it.

/** Rust's `FlowSpan`. */
export interface FlowSpan {
  start: number;
  end: number;
  kind: 'annotation' | 'finalAnnotation' | 'declaration' | 'arrowStart';
}

export interface SyntaxNode {
  type: string;
  range: [start: number, end: number];
  [field: string]: unknown;
}

/** The fields of JavaScript nodes that contain only Flow's syntax. */
const TYPE_FIELDS = new Set([
  'typeAnnotation',
  'returnType',
  'predicate',
  'variance',
  'typeParameters',
  'typeArguments',
  'superTypeParameters',
  'superTypeArguments',
]);
const TYPE_DECLARATION = /^(Declare.*|TypeAlias|OpaqueType|InterfaceDeclaration|EnumDeclaration)$/;
/** The nodes whose semicolon is optional. */
const STATEMENT_OR_FIELD = /(Statement|Declaration|^Class.*Property|^PropertyDefinition)$/;
const TRIVIA = String.raw`(?:\s|//.*|/\*[^]*?\*/)*`;

const isNode = (value: unknown): value is SyntaxNode => typeof (value as SyntaxNode | null)?.type === 'string';
const isTypeKind = (kind: unknown): boolean => kind === 'type' || kind === 'typeof';

function isTypeDeclaration(node: SyntaxNode): boolean {
  if (TYPE_DECLARATION.test(node.type) || node.declare === true) return true;
  if (!node.type.endsWith('Declaration')) return false;
  const { importKind, exportKind, declaration } = node;
  return isTypeKind(importKind ?? exportKind) || (isNode(declaration) && isTypeDeclaration(declaration));
}

/** The spans of `text` that are not JavaScript, as indexes of UTF-16 code units. A span can contain a later one. */
export function findFlowSpans(root: SyntaxNode, text: string): FlowSpan[] {
  const spans: FlowSpan[] = [];

  /** The index after `pattern`, if that is the next token at `index`, or else `index`. */
  function skipToken(index: number, pattern: string): number {
    const token = Object.assign(new RegExp(TRIVIA + pattern, 'y'), { lastIndex: index });
    return token.test(text) ? token.lastIndex : index;
  }

  /** `statementEnd` is the end of the innermost statement or class field around `node`. */
  function visitNode(node: SyntaxNode, statementEnd?: number): void {
    const [start, end] = node.range;
    const addAnnotation = (from: number, to: number): void =>
      void spans.push({ start: from, end: to, kind: to === statementEnd ? 'finalAnnotation' : 'annotation' });
    if (isTypeDeclaration(node)) return void spans.push({ start, end, kind: 'declaration' });
    if (isTypeKind(node.importKind) || (node.type === 'Identifier' && node.name === 'this' && node.typeAnnotation))
      return addAnnotation(start, skipToken(end, ','));
    if (node.type === 'AsExpression' || node.type === 'AsConstExpression') {
      const operand = node.expression as SyntaxNode;
      addAnnotation(skipToken(operand.range[1], String.raw`(?:\)${TRIVIA})*(?=as\b)`), end);
      return visitNode(operand, statementEnd);
    }
    if (node.optional && /^Identifier$|Pattern$/.test(node.type)) {
      const index = text.lastIndexOf('?', ((node.typeAnnotation as SyntaxNode | undefined)?.range[0] ?? end) - 1);
      addAnnotation(index, index + 1);
    }
    for (const [field, value] of Object.entries(node)) {
      const children = [value].flat().filter(isNode);
      if (children.length === 0 || /^parent$|[cC]omments$|^tokens$/.test(field)) continue;
      const [[from], [, to]] = [children[0].range, children.at(-1)!.range];
      if (field === 'typeParameters' && node.type === 'ArrowFunctionExpression')
        spans.push({ start: from, end: skipToken(to, String.raw`\(`), kind: 'arrowStart' });
      else if (TYPE_FIELDS.has(field)) addAnnotation(from, to);
      else if (field === 'implements') addAnnotation(text.lastIndexOf('implements', from - 1), to);
      else {
        // The declaration in the head of a loop is not a statement.
        const isLoopHead = node.type.startsWith('For') && field !== 'body';
        for (const child of children)
          visitNode(child, !isLoopHead && STATEMENT_OR_FIELD.test(child.type) ? child.range[1] : statementEnd);
      }
    }
  }

  visitNode(root);
  return spans;
}
