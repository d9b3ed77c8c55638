// Runs several behaviors as one project, because the fixed cost of a run exceeds the cost of a behavior's mutants.
//
// A behavior is a fixture (see runners.js) whose test titles are unique in its project, with these properties:
// - `title`: the behavior that it tests.
// - `expected`: verdicts as [substring of the line, replacement, status, isolation level (optional)]. Every mutant,
//   listed or not, is also compared with a reference run.
// - `mutate`: substrings of `source` to which the mutants are limited. The default is the whole source.
// - `except`: the names of runners that cannot run it. Karma runs a behavior only if it sets `supportsBrowser`.
// - `check`: a function with further assertions on the result.
const assert = require('node:assert/strict');
const { createMutantLookup, createProject, runToReport } = require('./project.js');
const { assertReferenceVerdicts, assertSampledVerdict } = require('./reference.js');
const { RUNNERS, createFixtureFiles, getSourcePath } = require('./runners.js');

/** Under these runners a verification that exceeds 30 ms can run hot, and on a busy machine any verification can. */
const HOT_VERIFICATION_RUNNERS = ['mocha', 'mocha with ESM', 'cucumber'];

/** CI runs every behavior under every runner. Elsewhere, a runner skips those that only test code which it shares. */
const RUNS_ALL_BEHAVIORS = Boolean(process.env.CI);

function selectBehaviors(behaviors, runnerName) {
  return behaviors.filter(
    ({ except, supportsBrowser }) =>
      !except?.includes(runnerName) && (supportsBrowser || !RUNNERS[runnerName].isBrowser),
  );
}

function listMutatePatterns(behavior) {
  const formatPosition = (offset) => {
    const lines = behavior.source.slice(0, offset).split('\n');
    return `${lines.length}:${lines.at(-1).length}`;
  };
  const formatRange = (text) => {
    const start = behavior.source.indexOf(text);
    assert.ok(start >= 0, `${getSourcePath(behavior)} does not contain ${text}`);
    return `${getSourcePath(behavior)}:${formatPosition(start)}-${formatPosition(start + text.length)}`;
  };
  return behavior.mutate?.map(formatRange) ?? [getSourcePath(behavior)];
}

function assertExpectedVerdicts(behavior, mutants, runnerName) {
  const { findMutant } = createMutantLookup(mutants);
  for (const [text, replacement, status, isolationLevel] of behavior.expected) {
    const mutant = findMutant(text, replacement);
    assert.equal(mutant.status, status, `the status of ${replacement} at ${text}: ${mutant.statusReason}`);
    const isVerifiedHot =
      status === 'Survived' && mutant.lane === 'hot' && HOT_VERIFICATION_RUNNERS.includes(runnerName);
    if (!isolationLevel || isVerifiedHot) continue;
    const expectedLevel = runnerName === 'command' ? 'fresh' : isolationLevel;
    assert.equal(mutant.lane, expectedLevel, `the isolation level of ${replacement} at ${text}`);
  }
  for (const mutant of mutants) assert.ok(mutant.status !== 'Survived' || mutant.testsCompleted > 0);
}

/**
 * Runs hotmut once on `behaviors`, and checks each in a subtest of `context`. `runner` overrides properties of the
 * runner's definition. `sample` has the `seed` and `status` of a mutant to check against the runner's own command too.
 */
async function checkBehaviors(context, behaviors, runnerName, { args = [], env, runner, sample } = {}) {
  const definition = { ...RUNNERS[runnerName], ...runner };
  const files = Object.assign({}, ...behaviors.map((behavior) => createFixtureFiles(behavior, definition)));
  const directory = createProject(files, definition.packageSet);
  const patterns = behaviors.flatMap(listMutatePatterns).join();
  const allArgs = ['--mutate', patterns, ...(definition.args ?? []), ...args];
  const result = await runToReport(directory, allArgs, env);
  for (const behavior of behaviors) {
    await context.test(behavior.title, async () => {
      const mutants = result.mutants.filter((mutant) => mutant.file === getSourcePath(behavior));
      assertExpectedVerdicts(behavior, mutants, runnerName);
      await assertReferenceVerdicts(behavior, mutants);
      behavior.check?.({ ...result, ...createMutantLookup(mutants), directory });
    });
  }
  if (sample) await assertSampledVerdict(behaviors, result.mutants, definition, { ...sample, env });
  return result;
}

module.exports = { RUNS_ALL_BEHAVIORS, checkBehaviors, selectBehaviors };
