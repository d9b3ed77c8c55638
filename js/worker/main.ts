// The entry point of a worker: `main.js first|next <worker key>`, or `main.js plain <files>` for a plain test run.
import './node/platform.js';
import type { Adapter } from './node/adapter.js';
import { trackInputs } from './node/io/inputs.js';
import { setup } from './node/setup.js';

/** The exports of `adapters/<runner>/index.ts`. */
interface AdapterModule {
  /** `isFirst` means that this process will discover the test groups. */
  createAdapter(isFirst: boolean): Adapter;
  runPlain?(files: string[]): Promise<void>;
}

const [mode, ...args] = process.argv.splice(2);
// Runners capture the functions of `fs` when they load. If the tests run in other programs, there is nothing to track.
if (mode !== 'plain' && !setup.runsTestsInChildren) trackInputs();
const adapterModule: AdapterModule = require(`./adapters/${setup.adapter}/index.js`);

if (mode === 'plain') void adapterModule.runPlain?.(args);
else {
  const requestLoop: typeof import('./node/serve.js') = require('./node/serve.js');
  requestLoop.serveRequests(adapterModule.createAdapter(mode === 'first'), args[0]);
}
