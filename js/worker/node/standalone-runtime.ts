// The runtime in a process or thread that is not a worker: a test's child, or a plain test command.
import './platform.js';
import type { LogRecord, StandaloneMode } from '../../generated/protocol.js';
import { MutantRuntime } from '../core/runtime/mutant-runtime.js';
import { trackEffects } from './io/effects.js';
import { setInputLog, trackInputs, trackProjectInputs } from './io/inputs.js';
import { appendRecord, setup } from './setup.js';

export function createStandaloneRuntime(mode: StandaloneMode): MutantRuntime {
  const log = (record: LogRecord): void => appendRecord(mode.logFile, record);
  const runtime = new MutantRuntime({ log, onIterationLimitExceeded: () => process.exit(1) });
  runtime.setMode(mode);
  // Bun lacks some of the functions that are patched. A plain command depends on all of the project's files anyway.
  if (process.versions.bun) return runtime;
  trackInputs();
  if (process.env.HOTMUT_MODE !== undefined) {
    setInputLog(mode.logFile);
    trackProjectInputs(globalThis);
  }
  trackEffects({
    onFileWritten: (isShared) => isShared && log('sharedResourceUsed'),
    onFixedAddressBound: () => log('sharedResourceUsed'),
    redirectSourceRead(file) {
      log({ sourceRead: file });
      return mode.editedFile?.[0] === file ? mode.editedFile[1] : setup.originals[file];
    },
  });
  return runtime;
}
