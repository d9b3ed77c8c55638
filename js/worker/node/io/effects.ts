// Detects the tests' effects outside their process: written files, bound ports and source files read as data.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import net from 'node:net';
import path from 'node:path';
import { observeMethod } from '../../core/patch.js';
import { getCallerFiles } from '../callers.js';
import { isProjectFile, setup } from '../setup.js';
import { type FileWrite, getAbsolutePath, interceptFsFunction, interceptWrites } from './file-calls.js';
import { recordInput, recordOutput } from './inputs.js';

interface EffectObserver {
  /** `isShared` means that the file is outside the sandboxes, where another worker could use it too. */
  onFileWritten(isShared: boolean): void;
  onFixedAddressBound(): void;
  /** Returns the path to read instead of the instrumented `file`. */
  redirectSourceRead(file: string): string;
}

const TEMP_CACHES = setup.tempCachePrefixes.map(RegExp.escape).join('|');
/** The cache directories of compilers and loaders, and devices. */
const CACHE = new RegExp(String.raw`[\\/](node_modules|\.cache|tsx|(${TEMP_CACHES})[^\\/]*)([\\/]|$)|^/dev/`);

const { existsSync, readFileSync, realpathSync } = fs;
let observer: EffectObserver | undefined;

/** The text that a test gets when it reads `file` as data, or `undefined` if `file` is not instrumented. */
export function readSourceAsData(file: string): string | undefined {
  if (observer === undefined || !(file in setup.originals)) return undefined;
  recordInput('data', file);
  return readFileSync(observer.redirectSourceRead(file), 'utf8');
}

export function trackEffects(effectObserver: EffectObserver): void {
  observer = effectObserver;
  interceptWrites(recordWrite);
  for (const name of ['readFile', 'createReadStream']) {
    interceptFsFunction(name, (args) => {
      const file = getAbsolutePath(args[0]);
      if (file === undefined || !(file in setup.originals) || !isCalledByProject()) return;
      recordInput('data', file);
      args[0] = effectObserver.redirectSourceRead(file);
    });
  }
  observeMethod(net.Server.prototype, 'listen', (_, [target]) => {
    const address = typeof target === 'object' ? (target?.port ?? target?.path) : target;
    if (address && address !== '0' && typeof address !== 'function') effectObserver.onFixedAddressBound();
  });
  syncBuiltinESMExports();
}

function recordWrite({ functionName, target }: FileWrite): void {
  const file = getAbsolutePath(target);
  if (file === undefined || file.startsWith(setup.cacheDirectory) || (CACHE.test(file) && !isProjectFile(file))) return;
  if (functionName === 'mkdir' && existsSync(file)) return;
  recordOutput(file);
  observer?.onFileWritten(!isInSandboxRoot(file));
}

/** Resolves symbolic links, as in `/proc/self/fd/3/name`. */
function isInSandboxRoot(file: string): boolean {
  const [root, parent] = [path.dirname(setup.sandboxDirectory), path.dirname(file)];
  if (file.startsWith(root)) return true;
  return parent !== file && (existsSync(file) ? realpathSync.native(file).startsWith(root) : isInSandboxRoot(parent));
}

/** Loaders and compilers must get the instrumented text. Only project code reads a source file as data. */
const isCalledByProject = (): boolean => isProjectFile(getCallerFiles(16)[0] ?? '');
