// Classifies the origin of a call by its stack: the project, one of its dependencies, or the tools that run it.
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { getCallSites } from 'node:util';

/** `loader` is the part of a runner that loads the files of one test group. */
export type CallerKind = 'project' | 'dependency' | 'loader' | 'tool';

const matchPackages = (names: string): RegExp => new RegExp(`[\\\\/]node_modules[\\\\/](${names})[\\\\/]`);
const LOADERS = matchPackages('jest-runtime|jest-snapshot|@jest.transform|vitest|@vitest|vite|vite-node|pirates');
const TOOLS = matchPackages(
  'jest[^\\\\/]*|@jest|ts-jest|mocha|jasmine[^\\\\/]*|tape|react-scripts|typescript|ts-node|tsx|@babel|babel-[^\\\\/]*|' +
    '@swc|@swc-node|@?esbuild[^\\\\/]*|@?rollup|@?rolldown|@unrs|unrs-resolver|lightningcss[^\\\\/]*|fsevents',
);
const FILE_SYSTEM_WRAPPERS = matchPackages('graceful-fs|fs-extra|universalify');
/** Node's modules act on behalf of their caller, except those that read a source file to load it or to quote it. */
const FORWARDING_BUILT_IN = /^node:(?!assert|internal\/(assert|errors|modules|source_map))/;
const HOTMUT_DIRECTORY = path.join(__dirname, '../..');

/** The files of the innermost `depth` stack frames. */
export function getStackFiles(depth = 12): string[] {
  const files = getCallSites(depth, { sourceMap: false })
    .map(({ scriptName }) => scriptName)
    .filter(Boolean);
  return files.map((file) => (file.startsWith('file:') ? fileURLToPath(file) : file));
}

/** The stack's files without those of hotmut and of the thin wrappers around `fs`. */
export function getCallerFiles(depth: number): string[] {
  return getStackFiles(depth).filter((file) => !file.startsWith(HOTMUT_DIRECTORY) && !FILE_SYSTEM_WRAPPERS.test(file));
}

export function classifyFile(file: string): CallerKind {
  if (file.startsWith('node:') || LOADERS.test(file)) return 'loader';
  if (TOOLS.test(file) || file.startsWith(HOTMUT_DIRECTORY)) return 'tool';
  return file.includes(`${path.sep}node_modules${path.sep}`) ? 'dependency' : 'project';
}

/** A dependency that a tool has called counts as a tool. */
export function classifyCaller(stackFiles: string[]): CallerKind {
  const kinds = stackFiles.filter((file) => !FORWARDING_BUILT_IN.test(file)).map(classifyFile);
  if (kinds[0] !== 'dependency') return kinds[0] ?? 'tool';
  return kinds.find((kind) => kind === 'project' || kind === 'tool') === 'tool' ? 'tool' : 'dependency';
}
