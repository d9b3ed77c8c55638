// The entry point of the runtime in a page or web worker that hotmut does not control.
import './platform.js';
import { patchFunctionToString } from '../core/runtime/function-text.js';
import { MutantRuntime } from '../core/runtime/mutant-runtime.js';
import { postSync, settings } from './http-client.js';

if (!('__hotmut__' in globalThis)) {
  const mode = settings.mode!;
  const runtime = new MutantRuntime({ log: (record) => postSync('log', [mode.logFile, record]) });
  runtime.setMode(mode);
  Object.defineProperty(globalThis, '__hotmut__', { value: runtime });
  patchFunctionToString(globalThis, runtime);
}
