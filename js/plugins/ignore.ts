// The entry point of a process that passes sources to Ignore plugins as Babel paths. Rust's instrumenter starts it.
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ResolvedOptions } from '../types.js';
import { listExternalEntries } from './entries.js';
import { resolveDependencyChain, serveRequest } from './host-script.js';
import { createPlugin } from './index.js';

interface Script {
  code: string;
  /** The script's start in its file, in bytes. `line` and `column` are the same position as Babel counts it. */
  offset: number;
  line: number;
  column: number;
}

interface SourceFile {
  path: string;
  /** The plugins that Babel's parser needs for the file's grammar. */
  syntaxPlugins: string[];
  scripts: Script[];
}

interface Request {
  dir: string;
  options: ResolvedOptions;
  names: string[];
  files: SourceFile[];
}

/** Rust's `IgnoredNode`. */
interface IgnoredNode {
  start: number;
  end: number;
  isStatement: boolean;
  reason: string;
}

interface NodePath {
  node: { start: number; end: number };
  isStatement(): boolean;
  isProgram(): boolean;
}

interface Babel {
  parseSync(code: string, options: object): object;
  traverse(ast: object, visitor: { enter(path: NodePath): void }): void;
  File: new (options: object, input: object) => { ast: object };
}

type Ignorer = { name: string; plugin: { shouldIgnore(path: NodePath): unknown } };

const PARSE_OPTIONS = { configFile: false, babelrc: false, sourceType: 'unambiguous' };
const LENIENT_PARSING = { errorRecovery: true, allowReturnOutsideFunction: true, allowAwaitOutsideFunction: true };

/** Imports the project's Babel, or else the one that a plugin or StrykerJS depends on. */
async function importBabel({ dir, options }: Request): Promise<Babel> {
  const pluginChains = listExternalEntries(options).map((entry) => [entry]);
  for (const dependencyChain of [[], ...pluginChains, ['@stryker-mutator/core', '@stryker-mutator/instrumenter']]) {
    const babelFile = resolveDependencyChain(path.join(dir, 'package.json'), [...dependencyChain, '@babel/core']);
    if (babelFile === undefined) continue;
    const babel = await import(pathToFileURL(babelFile).href);
    return babel.default?.parseSync ? babel.default : babel;
  }
  throw new Error('Ignore plugins need Babel, which is not installed. Run: npm install --save-dev @babel/core');
}

function findIgnoredNodes(babel: Babel, ignorers: Ignorer[], filename: string, file: SourceFile): IgnoredNode[] {
  const plugins = ['decorators-legacy', 'decoratorAutoAccessors', ...file.syntaxPlugins];
  const ignoredNodes: IgnoredNode[] = [];
  for (const { code, offset, line, column } of file.scripts) {
    const parserOpts = { ...LENIENT_PARSING, plugins, startLine: line, startColumn: column, startIndex: 0 };
    const ast = babel.parseSync(code, { ...PARSE_OPTIONS, filename, parserOpts });
    const toFileOffset = (index: number): number => offset + Buffer.byteLength(code.slice(0, index));
    let lastIgnoredEnd = 0;
    babel.traverse(new babel.File({ filename }, { code, ast, inputMap: null }).ast, {
      enter(nodePath) {
        const { start, end } = nodePath.node;
        // `nodePath.skip()` would also hide the subtree from a plugin that traverses the tree itself.
        if (start < lastIgnoredEnd) return;
        const reason = ignorers.map((ignorer) => getIgnoreReason(ignorer, nodePath)).findLast(Boolean);
        if (!reason) return;
        lastIgnoredEnd = end;
        const isStatement = nodePath.isStatement() || nodePath.isProgram();
        ignoredNodes.push({ start: toFileOffset(start), end: toFileOffset(end), isStatement, reason: String(reason) });
      },
    });
  }
  return ignoredNodes;
}

function getIgnoreReason({ name, plugin }: Ignorer, nodePath: NodePath): unknown {
  try {
    return plugin.shouldIgnore(nodePath);
  } catch (cause) {
    throw new Error(`The Ignore plugin "${name}" has thrown ${(cause as Error)?.stack ?? cause}`, { cause });
  }
}

async function handleRequest(request: Request): Promise<Record<string, IgnoredNode[]>> {
  const { dir, options, names, files } = request;
  const fileDescriptions = Object.fromEntries(files.map((file) => [path.join(dir, file.path), { mutate: true }]));
  const context = { dir, options, fileDescriptions };
  const ignorers = await Promise.all(
    names.map(async (name): Promise<Ignorer> => ({ name, plugin: await createPlugin('Ignore', name, context) })),
  );
  const babel = await importBabel(request);
  const processFile = (file: SourceFile): [string, IgnoredNode[]] => {
    try {
      return [file.path, findIgnoredNodes(babel, ignorers, path.join(dir, file.path), file)];
    } catch (cause) {
      const advice = 'Exclude the file from "mutate", or remove the plugin from "ignorers".';
      throw new Error(`Cannot apply "ignorers" to ${file.path}. ${(cause as Error).message}\n${advice}`, { cause });
    }
  };
  return Object.fromEntries(files.map(processFile));
}

void serveRequest(handleRequest);
