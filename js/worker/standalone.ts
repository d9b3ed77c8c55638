// The module that instrumented code loads when it finds no runtime in its realm.
// Other modules are required lazily, because they read the run's settings from the environment when they load.
import fs from 'node:fs';
import path from 'node:path';
import type { StandaloneMode } from '../generated/protocol.js';
import { patchFunctionToString } from './core/runtime/function-text.js';
import type { MutantRuntime } from './core/runtime/mutant-runtime.js';

/** Matches the sandbox names of `src/sandbox/storage/root.rs`. */
const SANDBOX_PATH = /^(.*?)(sandbox\d+-[\da-f]{8})/;

/** A global setup, or a child with an empty environment, has no mode. It is traced, and its mutants are edited in. */
function findMode(): StandaloneMode | undefined {
  const { HOTMUT_MODE, HOTMUT_RUN_DIR, HOTMUT_SANDBOX } = process.env;
  if (HOTMUT_MODE !== undefined) return JSON.parse(HOTMUT_MODE);
  const [, root = '', nameInPath] = SANDBOX_PATH.exec(process.cwd()) ?? [];
  const [runDirectory, sandboxName] = [HOTMUT_RUN_DIR ?? path.join(root, 'run'), HOTMUT_SANDBOX ?? nameInPath];
  if (!fs.existsSync(path.join(runDirectory, `${sandboxName}.json`))) return undefined;
  Object.assign(process.env, { HOTMUT_RUN_DIR: runDirectory, HOTMUT_SANDBOX: sandboxName });
  return { mutant: null, isTraced: true, logFile: path.join(runDirectory, 'common.log') };
}

function createRuntime(): Pick<MutantRuntime, 'attach'> | undefined {
  const [mode, pluginLog] = [findMode(), process.env.HOTMUT_PLUGIN_LOG];
  if (pluginLog) {
    const stryker: typeof import('./node/stryker-runtime.js') = require('./node/stryker-runtime.js');
    return stryker.createStrykerRuntime(pluginLog);
  }
  if (!mode) return undefined;
  const loadStandalone = (): typeof import('./node/standalone-runtime.js') => require('./node/standalone-runtime.js');
  // Jest gives each test file its own copy of this module but the same `fs`, which must be patched only once.
  const shared = ((fs as { hotmutRuntime?: MutantRuntime }).hotmutRuntime ??=
    loadStandalone().createStandaloneRuntime(mode));
  patchFunctionToString(globalThis, shared);
  return shared;
}

export const runtime = createRuntime();
