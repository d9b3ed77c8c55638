// Logs the tests' inputs, which the engine hashes: modules, files, directory listings and environment variables.
// Each is written immediately, because any thread may find one and the process may be killed.
import fs from 'node:fs';
import Module, { syncBuiltinESMExports } from 'node:module';
import path from 'node:path';
import type { AccessKind } from '../../../generated/protocol.js';
import { type Internal, observeMethod, patchMethod } from '../../core/patch.js';
import { type CallerKind, classifyCaller, classifyFile, getCallerFiles } from '../callers.js';
import { appendRecord, isProjectFile, runDirectory, setup } from '../setup.js';
import { getAbsolutePath, interceptFsFunction } from './file-calls.js';
import { reportUnobservedWrites } from './write-guard.js';

const INPUT_KIND_BY_FUNCTION: Record<string, AccessKind> = {
  access: 'presence',
  copyFile: 'data',
  cp: 'tree',
  createReadStream: 'data',
  exists: 'presence',
  glob: 'tree',
  lstat: 'data',
  open: 'data',
  openAsBlob: 'data',
  opendir: 'listing',
  readFile: 'data',
  readdir: 'listing',
  stat: 'data',
};
const CONTENT_READERS = new Set(['createReadStream', 'open', 'readFile']);
const IGNORED_PATH = /[\\/]node_modules([\\/]|$)|^\/(dev|proc|sys)\//;
const IGNORED_DIRECTORIES = [path.dirname(runDirectory), path.join(__dirname, '../../..')];
/** Enough frames for a chain of `require` calls. */
const STACK_DEPTH = 60;
/** Capturing a stack is expensive, so a variable that tools have read this often is assumed to be theirs. */
const MAX_TOOL_READS = 20;

const { statSync } = fs;
const loggedInputs = new Set<string>();
const toolReadCounts = new Map<string, number>();
const outputs = new Set<string>();
const unproxiedEnvironments = new WeakMap<object, NodeJS.ProcessEnv>();
/** Until a process loads a test group, its inputs apply to all groups. */
let logFile = path.join(runDirectory, 'common.log');
let isTracking = false;
/** Before project code starts, all dependencies are the runner's, whose asynchronous stacks show no caller. */
let hasProjectStarted = false;

/** Reading the change time does not make `file` an input. */
export const getChangeTime = (file: string): bigint | undefined =>
  statSync(file, { bigint: true, throwIfNoEntry: false })?.ctimeNs;

/** Call whenever the process switches to another test group. */
export function setInputLog(file: string): void {
  logFile = file;
  for (const collection of [loggedInputs, outputs, toolReadCounts]) collection.clear();
}

const getInputId = (kind: AccessKind, name: string, isCommon: boolean): string => `${kind}${isCommon}${name}`;

/** `isCommon` means that the input may be cached in memory, so that other test groups use it without a record. */
export function recordInput(kind: AccessKind, name = '', isCommon = false): void {
  const id = getInputId(kind, name, isCommon);
  if (loggedInputs.has(id)) return;
  loggedInputs.add(id);
  appendRecord(logFile, { input: { kind, name, isCommon } });
}

export function recordModule(file: string, isCommon = false): void {
  if (isProjectFile(file) || (path.isAbsolute(file) && isRelevant(file)))
    recordInput('module', file, isCommon || !isProjectFile(file));
}

/** A path that a test has written is not an input when it is read back. */
export const recordOutput = (file: string): unknown => outputs.add(file);

/** Call before a child process or thread starts. It may read and write any file. */
export function recordChildInputs(): void {
  const stack = getCallerFiles(STACK_DEPTH);
  if (stack.every((file) => file.startsWith('node:')) || actsForProject(classifyCaller(stack)))
    recordUnobservedAccess(false);
}

function recordUnobservedAccess(isCommon: boolean): void {
  recordInput('tree', '', isCommon);
  reportUnobservedWrites();
}

const actsForProject = (caller: CallerKind): boolean =>
  caller === 'project' || (caller === 'dependency' && hasProjectStarted);

const isRelevant = (file: string): boolean =>
  isProjectFile(file) || !(IGNORED_PATH.test(file) || IGNORED_DIRECTORIES.some((prefix) => file.startsWith(prefix)));

const isOutput = (file: string): boolean =>
  outputs.has(file) || (file !== path.dirname(file) && isOutput(path.dirname(file)));

function recordRead(functionName: string, file: string | undefined): void {
  if (file === undefined) return;
  if (outputs.size > 0 && isOutput(file)) {
    // Node also calls `open` to write a file.
    if (functionName !== 'open') recordInput('ownOutput');
    return;
  }
  const kind = INPUT_KIND_BY_FUNCTION[functionName];
  if (!isRelevant(file) || loggedInputs.has(getInputId(kind, file, false))) return;
  const stack = getCallerFiles(STACK_DEPTH);
  const caller = classifyCaller(stack);
  // Jest's module map reads every file, and keeps only what also follows from the configs and the file names.
  const isLoaded = CONTENT_READERS.has(functionName) && isProjectFile(file) && !stack[0]?.includes('jest-haste-map');
  if (caller !== 'project' && isLoaded) recordInput('loaded', file, caller !== 'loader');
  else if (actsForProject(caller)) recordInput(kind, file, caller === 'dependency');
}

export function trackInputs(): void {
  if (isTracking) return;
  isTracking = true;
  for (const name of Object.keys(INPUT_KIND_BY_FUNCTION)) {
    interceptFsFunction(name, ([file, flags]) => {
      if (name !== 'open' || [undefined, 0, 'r', 'r+'].includes(flags) || typeof flags === 'function')
        recordRead(name, getAbsolutePath(file));
    });
  }
  // Jest has its own module loader, so Node's loads only its environments and transformers, which stay loaded.
  const isJest = setup.adapter === 'jest';
  observeMethod(Module.prototype, 'load', (_, [file]) => recordModule(file, isJest));
  // An addon may read and write any file.
  observeMethod(process, 'dlopen', (_, [, file]) => {
    if (actsForProject(classifyFile(file)) && actsForProject(classifyCaller(getCallerFiles(STACK_DEPTH))))
      recordUnobservedAccess(true);
  });
  if (!isJest) trackEnvironment(globalThis);
  syncBuiltinESMExports();
}

/** Call before project code first executes in `realm`. */
export function trackProjectInputs(realm: object): void {
  hasProjectStarted = true;
  trackEnvironment(realm);
}

export const getUnproxiedEnvironment = ({ env }: NodeJS.Process): NodeJS.ProcessEnv =>
  unproxiedEnvironments.get(env) ?? env;

function trackEnvironment(realm: Internal): void {
  const { env } = realm.process;
  if (unproxiedEnvironments.has(env)) return;
  // Copying the environment reads each variable's descriptor and then its value, which does not make it an input.
  let lastDescribedName: string | symbol | undefined;
  const recordVariable = (name: string | symbol): void => {
    const isCopy = name === lastDescribedName;
    lastDescribedName = undefined;
    if (typeof name !== 'string' || isCopy) return;
    if (loggedInputs.has(getInputId('variable', name, false)) || loggedInputs.has(getInputId('variable', name, true)))
      return;
    const readCount = (toolReadCounts.get(name) ?? 0) + 1;
    toolReadCounts.set(name, readCount);
    if (readCount > MAX_TOOL_READS) return;
    const stack = getCallerFiles(STACK_DEPTH);
    const caller = stack[0]?.startsWith('node:') ? 'tool' : classifyCaller(stack);
    if (actsForProject(caller)) recordInput('variable', name, caller === 'dependency');
  };
  const proxy = new Proxy(env, {
    get: (_, name) => (recordVariable(name), env[name]),
    has: (_, name) => (recordVariable(name), name in env),
    set: (_, name, value) => Reflect.set(env, name, value),
    getOwnPropertyDescriptor: (_, name) => Reflect.getOwnPropertyDescriptor(env, (lastDescribedName = name)),
  });
  unproxiedEnvironments.set((realm.process.env = proxy), env);
  // `structuredClone` rejects proxies, and is missing in some of Jest's environments.
  if (realm.structuredClone)
    patchMethod(realm, 'structuredClone', (clone, self, [value, ...rest]) =>
      clone.call(self, value === proxy ? { ...env } : value, ...rest),
    );
}
