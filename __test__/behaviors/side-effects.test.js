// Every runner in Node gives the same verdicts for tests that use files, processes, threads and ports.
const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { RUNS_ALL_BEHAVIORS, checkBehaviors } = require('../support/behaviors.js');
const { RUNNERS } = require('../support/runners.js');
const sideEffects = require('./side-effects.js');

/** The cases that depend on an adapter's own code: its plain command, `process.exit` and waiting for the port lock. */
const ADAPTER_BEHAVIORS = [
  { ...sideEffects.sourceAsText, mutate: ["'literal'"], expected: [['uncalled', '""', 'Killed']] },
  { ...sideEffects.processEffects, mutate: ['true) process.exit'], expected: [['exitIf', 'false', 'Killed']] },
  sideEffects.fixedPort,
];
/** These observe effects by the same code as node:test. */
const RUNNERS_WITH_SHARED_EFFECTS = ['jasmine', 'tape', 'cucumber'];

describe('behaviors with side effects', { concurrency: 2 }, () => {
  // Mocha's adapter runs here with ES modules, and the CommonJS loader under node:test.
  const names = Object.keys(RUNNERS).filter(
    (name) => !RUNNERS[name].isBrowser && (RUNS_ALL_BEHAVIORS || name !== 'mocha'),
  );
  for (const [index, name] of names.entries()) {
    const skipsSharedCode = !RUNS_ALL_BEHAVIORS && RUNNERS_WITH_SHARED_EFFECTS.includes(name);
    const behaviors = skipsSharedCode ? ADAPTER_BEHAVIORS : Object.values(sideEffects);
    test(name, async (context) => {
      const sample = { seed: index + 1, status: 'Killed' };
      const options = { args: ['--concurrency', '2'], env: { FIXED_PORT: `${24110 + index}` }, sample };
      const { mutants } = await checkBehaviors(context, behaviors, name, options);
      const usesAdapter = mutants.some((mutant) => ['hot', 'reload'].includes(mutant.lane));
      assert.equal(usesAdapter, name !== 'command');
    });
  }
});
