// The preload of the processes that unmutated tests start. It logs each original of a mutated file that the process
// reads, as a loader does when an absolute path points outside the sandbox.
import { syncBuiltinESMExports } from 'node:module';
import type { StandaloneMode } from '../generated/protocol.js';
import { getAbsolutePath, interceptFsFunction } from './node/io/file-calls.js';
import { appendRecord, setup } from './node/setup.js';

const { logFile }: Partial<StandaloneMode> = JSON.parse(process.env.HOTMUT_MODE ?? '{}');
const unreadFiles = new Set(Object.values(setup.originals));

interceptFsFunction('readFile', ([target]) => {
  const file = getAbsolutePath(target);
  if (logFile !== undefined && file !== undefined && unreadFiles.delete(file))
    appendRecord(logFile, { originalOpened: file });
});
syncBuiltinESMExports();
