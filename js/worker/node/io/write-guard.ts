// Requests permission from `src/sandbox/containment/monitor.rs` before each write through `fs`, on systems where the
// kernel does not report writes. Importing this module installs the checks.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import path from 'node:path';
import { patchMethod } from '../../core/patch.js';
import { addPreload, extendChildEnvironments } from './child-environment.js';
import { type FileWrite, getPathText, interceptWrites, type Operation } from './file-calls.js';

const { existsSync, readdirSync, statSync } = fs;
const { stringify } = JSON;
const { cwd, env, pid } = process;
const runDirectory = env.HOTMUT_RUN_DIR ?? '';
const interceptorFlag = env.HOTMUT_INTERCEPTOR_FLAG ?? '';
/** Identifies this process's permissions. It is unset where the kernel reports writes, which disables this module. */
let writerId = env.HOTMUT_WRITER_ID;

export function setWriterId(id: number): void {
  if (writerId !== undefined) writerId = env.HOTMUT_WRITER_ID = String(id);
}

function requestAccess(operation: Operation, file: string): Error | undefined {
  const { native } = require('../../../native.js') as typeof import('../../../native.js');
  const request = stringify({ writer: Number(writerId), pid, operation, path: file.toWellFormed() });
  if (native.requestAccess(path.join(runDirectory, 'w'), request)) return undefined;
  return Object.assign(new Error(`EACCES: permission denied, '${file}'`), { code: 'EACCES', path: file });
}

/** Call before the project's code starts a process or loads an addon. Throws if the sandbox must not be modified. */
export function reportUnobservedWrites(): void {
  const error = writerId === undefined ? undefined : requestAccess('unobserved', '');
  if (error) throw error;
}

function findFirstMissingAncestor(file: string): string {
  const parent = path.dirname(file);
  return parent === file || existsSync(parent) ? file : findFirstMissingAncestor(parent);
}

/** Node implements some functions in native code, where one call accesses several paths. */
function listAccesses({ functionName, operation, args }: FileWrite, file: string): [Operation, string][] {
  if (functionName.startsWith('mkdtemp')) return [['create', `${file}XXXXXX`]];
  if (functionName === 'mkdir') return [['create', args[1]?.recursive ? findFirstMissingAncestor(file) : file]];
  if (functionName === 'cp') {
    const source = getPathText(args[0]) ?? '';
    const isTree = args[2]?.recursive && statSync(source, { throwIfNoEntry: false })?.isDirectory();
    const entries = isTree ? readdirSync(source, { recursive: true, encoding: 'utf8' }) : [];
    const targets = [findFirstMissingAncestor(file), ...entries.map((entry) => file + path.sep + entry)];
    return targets.map((target) => ['write', target]);
  }
  // A path with a trailing separator or dot refers to the target of a symbolic link.
  return [[/[\\/]\.?$/.test(file) && operation === 'remove' ? 'modify' : operation, file]];
}

function checkWrite(write: FileWrite): Error | undefined {
  const text = getPathText(write.target);
  if (!text || path.resolve(text).startsWith(runDirectory + path.sep)) return undefined;
  // `path.resolve` would remove a `..` that follows a symbolic link.
  const file = path.isAbsolute(text) ? text : cwd() + path.sep + text;
  return listAccesses(write, file)
    .map((access) => requestAccess(...access))
    .find(Boolean);
}

/** The engine must know a directory's name before it exists, so `mkdtemp` is implemented with `mkdir`. */
function replaceMkdtemp(): void {
  const MODE = 0o700;
  const createName = (prefix: unknown): string =>
    getPathText(prefix) + process.getBuiltinModule('node:crypto').randomBytes(6).toString('base64url').slice(0, 6);
  patchMethod(fs, 'mkdtempSync', (_, __, [prefix], name = createName(prefix)) => (fs.mkdirSync(name, MODE), name));
  patchMethod(fs.promises, 'mkdtemp', (_, __, [prefix], name = createName(prefix)) =>
    fs.promises.mkdir(name, MODE).then(() => name),
  );
  patchMethod(fs, 'mkdtemp', (_, __, args, name = createName(args[0])) =>
    fs.mkdir(name, MODE, (error) => args.at(-1)(error, name)),
  );
}

if (writerId !== undefined) {
  interceptWrites(checkWrite);
  replaceMkdtemp();
  extendChildEnvironments((childEnv) => ({
    ...addPreload(childEnv, interceptorFlag),
    HOTMUT_INTERCEPTOR_FLAG: interceptorFlag,
    HOTMUT_RUN_DIR: runDirectory,
    HOTMUT_WRITER_ID: writerId!,
  }));
  syncBuiltinESMExports();
}
