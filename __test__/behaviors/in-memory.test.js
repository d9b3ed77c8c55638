// Every runner gives the same verdicts for tests whose state is all in memory.
const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { RUNS_ALL_BEHAVIORS, checkBehaviors, selectBehaviors } = require('../support/behaviors.js');
const { NEEDS_BROWSER } = require('../support/browser.js');
const { RUNNERS } = require('../support/runners.js');
const basics = require('./basics.js');
const hiddenState = require('./hidden-state.js');
const state = require('./state.js');
const termination = require('./termination.js');

/** The behaviors that depend on an adapter's own code: its hooks, its selection of tests and its test timeout. */
const ADAPTER_BEHAVIORS = [
  basics.isolationLevels,
  basics.loadFailures,
  state.restoredVariables,
  termination.loopInTest,
  termination.stalledTest,
  termination.unreferencedTimer,
  termination.skippedWaits,
];

/** These runners share a module loader with Mocha, or a page with Karma's Jasmine. The others run every behavior. */
const BEHAVIORS_BY_RUNNER = {
  // The loader exposes the scopes of ES modules and reloads them by different code.
  'mocha with ESM': [
    basics.isolationLevels,
    basics.loadFailures,
    basics.switches,
    state.restoredVariables,
    state.counters,
    hiddenState.dependency,
  ],
  jasmine: ADAPTER_BEHAVIORS,
  node: [...ADAPTER_BEHAVIORS, termination.stalledServer],
  tape: ADAPTER_BEHAVIORS,
  cucumber: ADAPTER_BEHAVIORS,
  'karma with mocha': ADAPTER_BEHAVIORS,
};

/** A process for each mutant leaves no state to restore. */
const COMMAND_BEHAVIORS = [basics.isolationLevels, basics.loadFailures, termination.infiniteLoops];

describe('in-memory behaviors', { concurrency: 2 }, () => {
  const allBehaviors = [basics, state, hiddenState, termination].flatMap(Object.values);
  for (const [index, [name, { isBrowser }]] of Object.entries(RUNNERS).entries()) {
    const candidates = (RUNS_ALL_BEHAVIORS ? undefined : BEHAVIORS_BY_RUNNER[name]) ?? allBehaviors;
    const behaviors = selectBehaviors(name === 'command' ? COMMAND_BEHAVIORS : candidates, name);
    test(name, isBrowser ? NEEDS_BROWSER : {}, (context) =>
      checkBehaviors(context, behaviors, name, { sample: { seed: index + 1, status: 'Survived' } }),
    );
  }
});

describe('Mocha with verifications that exceed 30 ms', { concurrency: 2 }, () => {
  const slowTest = "it('is slow', () => { for (const end = Date.now() + 35; Date.now() < end; ); });";
  const runner = { prelude: RUNNERS.mocha.prelude + slowTest };

  test('verifies on restored state if no state is hidden', async (context) => {
    const behaviors = [
      state.restoredVariables,
      state.sharedCollections,
      state.counters,
      state.precedingTest,
      state.globals,
    ];
    const { getVerdict } = await checkBehaviors(context, behaviors, 'mocha', { runner });
    assert.equal(getVerdict('scale', 'n / count'), 'Survived hot');
  });

  // One kind of hidden state disables hot verification for the whole project, so each kind needs its own run.
  for (const behavior of Object.values(hiddenState))
    test(behavior.name, (context) => checkBehaviors(context, [behavior], 'mocha', { runner }));
});

describe('older versions of the runners', { concurrency: 2 }, () => {
  // The tests in adapters/ cover the previous versions of Jest and Vitest.
  const RUNNERS_BY_PACKAGE_SET = {
    previous: ['mocha', 'jasmine', 'cucumber'],
    'vitest-3': ['vitest'],
    oldest: ['vitest', 'mocha', 'jasmine', 'cucumber'],
  };
  for (const [packageSet, names] of Object.entries(RUNNERS_BY_PACKAGE_SET)) {
    for (const name of names) {
      // Vitest 2 has its own code for timeouts.
      const behaviors = packageSet === 'oldest' && name === 'vitest' ? ADAPTER_BEHAVIORS : [basics.isolationLevels];
      test(`${packageSet} ${name}`, (context) => checkBehaviors(context, behaviors, name, { runner: { packageSet } }));
    }
  }
});
