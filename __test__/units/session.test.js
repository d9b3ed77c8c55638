const assert = require('node:assert/strict');
const { test } = require('node:test');
const { requireWorker, takeSnapshot } = require('./worker.js');

const { dispatchRequest, Session } = requireWorker('core/session');
const LOAD = { op: 'load', mutant: null, isTraced: false, isRestorable: true };
const RUN = { op: 'run', mutant: null, isTraced: false, tests: null, flakyTests: [], findsWriters: false };

/** Runs each of `bodies` as a test, with the state that the load has created. */
class FakeSession extends Session {
  state = { count: 0 };
  events = [];

  constructor(...bodies) {
    super(() => {});
    this.bodies = bodies;
  }

  unload = async () => void (this.events.push('unload'), (this.loadedState = undefined));
  loadTests = async () => this.bodies.map((_, index) => ({ name: `test ${index}`, skipped: false }));
  onLoadFailed = () => this.events.push('load failed');
  onRestoreFailed = () => this.events.push('restore failed');
  closeRunResources = () => void this.events.push('close');
  getStateRoots = () => ({ globals: takeSnapshot([]), sharedRoots: [this.state], isExcluded: () => false });

  async runTests(run) {
    for (const [index, body] of this.bodies.entries()) {
      run.startTest(index);
      await Promise.try(body, this.state).catch((error) => run.recordFailure(error));
      run.endTest(index);
    }
  }
}

async function loadAndRun(session, loadOptions, runOptions) {
  await dispatchRequest(session, { ...LOAD, ...loadOptions });
  session.events.length = 0;
  return dispatchRequest(session, { ...RUN, ...runOptions });
}

const incrementCount = (state) => state.count++;

test('restores the state after a run, and reports whether it was unchanged', async () => {
  const [reader, writer] = [new FakeSession(() => {}), new FakeSession(incrementCount)];
  const isClean = async (session) => (await loadAndRun(session)).ran.summary.isClean;
  assert.deepEqual([await isClean(reader), await isClean(writer)], [true, false]);
  assert.deepEqual([writer.state.count, writer.events], [0, ['close']]);
});

test('skips the restore for tests that are known to leave no state, unless one fails', async () => {
  const [passing, failing] = [new FakeSession(incrementCount), new FakeSession(incrementCount, assert.fail)];
  for (const session of [passing, failing]) await loadAndRun(session, {}, { isStateless: true });
  assert.deepEqual([passing.state.count, failing.state.count], [1, 0]);
});

test('unloads after a run if the load is not restorable', async () => {
  const session = new FakeSession(incrementCount);
  assert.equal((await loadAndRun(session, { isRestorable: false })).ran.summary.testCount, 1);
  assert.deepEqual(session.events, ['unload']);
});

test('reports a failed restore to the platform', async () => {
  const session = new FakeSession((state) => Object.freeze(Object.assign(state, { count: 1 })));
  await loadAndRun(session);
  assert.deepEqual(session.events, ['restore failed', 'close']);
});

test('reports a load error as a failure, and an unsupported runner as such', async () => {
  const loadWithError = (error) =>
    dispatchRequest(Object.assign(new FakeSession(), { loadTests: () => Promise.reject(error) }), LOAD);
  const { UnsupportedError } = requireWorker('core/errors');
  const { loaded } = await loadWithError(new TypeError('timeout'));
  assert.deepEqual(loaded.observations.failures, [{ message: 'TypeError: timeout', canBeTimeout: false }]);
  assert.deepEqual(await loadWithError(new UnsupportedError('version 1')), { unsupported: 'version 1' });
});

test("converts an adapter's exception to an error reply", async () => {
  const session = Object.assign(new FakeSession(), { runTests: () => Promise.reject(new Error('adapter bug')) });
  assert.match((await loadAndRun(session)).error, /^Error: adapter bug\n/);
});
