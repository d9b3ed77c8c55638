// The entry point of a process that parses Flow files with the project's own parser. Rust's instrumenter starts it.
import path from 'node:path';
import { type FlowSpan, findFlowSpans, type SyntaxNode } from './flow-spans.js';
import { resolveDependencyChain, serveRequest } from './host-script.js';

interface SourceFile {
  path: string;
  text: string;
}

interface ParseError {
  message: string;
  loc?: { line: number; column: number };
}

/** Rust's `FlowResult`, with offsets in bytes. */
type FlowResult = { spans: FlowSpan[] } | { error: { offset: number; message: string } } | 'noParser';

const BABEL_OPTIONS = {
  sourceType: 'unambiguous',
  ranges: true,
  allowReturnOutsideFunction: true,
  allowUndeclaredExports: true,
  plugins: [['flow', { all: true }], 'jsx', 'decorators-legacy', 'decoratorAutoAccessors'],
};
const HERMES_OPTIONS = { flow: 'all', allowReturnOutsideFunction: true };

/** Each parser with the chains of packages through which a project can depend on it. Babel knows no `as` casts. */
const PARSERS = [
  {
    name: '@babel/parser',
    options: BABEL_OPTIONS,
    dependents: [['@babel/core'], ['@babel/preset-flow', '@babel/core'], []],
  },
  { name: 'flow-parser', options: HERMES_OPTIONS, dependents: [['flow-remove-types'], []] },
  {
    name: 'hermes-parser',
    options: HERMES_OPTIONS,
    dependents: [
      ['flow-remove-types'],
      ['babel-plugin-syntax-hermes-parser'],
      ['@react-native/babel-preset', 'babel-plugin-syntax-hermes-parser'],
      [],
    ],
  },
];

function getErrorIndex(text: string, { loc }: ParseError): number {
  const previousLines = text.split('\n').slice(0, (loc?.line ?? 1) - 1);
  return previousLines.reduce((index, line) => index + line.length + 1, loc?.column ?? 0);
}

/** Uses the first parser that accepts the file. If none does, returns the error that is furthest into it. */
function parseFile({ path: file, text }: SourceFile): FlowResult {
  const toOffset = (index: number): number => Buffer.byteLength(text.slice(0, index));
  let error: { offset: number; message: string } | undefined;
  for (const { name, options, dependents } of PARSERS) {
    const resolveParser = (chain: string[]) => resolveDependencyChain(path.resolve(file), [...chain, name]);
    const parserFile = dependents.values().map(resolveParser).find(Boolean);
    if (parserFile === undefined) continue;
    const parser: { parse(text: string, options: object): SyntaxNode } = require(parserFile);
    try {
      const spans = findFlowSpans(parser.parse(text, options), text);
      return { spans: spans.map(({ start, end, kind }) => ({ start: toOffset(start), end: toOffset(end), kind })) };
    } catch (cause) {
      const offset = toOffset(getErrorIndex(text, cause as ParseError));
      const message = (cause as ParseError).message.replace(/ \(\d+:\d+\)[^]*/, '');
      if (error === undefined || offset > error.offset) error = { offset, message };
    }
  }
  return error ? { error } : 'noParser';
}

void serveRequest(({ files }: { files: SourceFile[] }) =>
  Object.fromEntries(files.map((file) => [file.path, parseFile(file)])),
);
