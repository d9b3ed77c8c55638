// Runs a selection of Mocha's loaded tests, in Node or in a browser.
import type { TestInfo } from '../../../generated/protocol.js';
import { type Internal, patchMethod } from '../../core/patch.js';
import type { TestRun } from '../../core/test-run.js';

/** A suite's state after loading. Its tests, including nested ones, have the indexes from `start` to `end - 1`. */
type DeclaredSuite = { tests: Internal[]; suites: Internal[]; context: object; start: number; end: number };

export class MochaSuite {
  timeoutMultiplier = 1;
  #mocha: Internal;
  #runner: Internal;
  #tests: Internal[] = [];
  #declaredSuites = new Map<Internal, DeclaredSuite>();
  #currentRun?: TestRun;

  constructor(Mocha: Internal) {
    patchMethod(Mocha.Runnable.prototype, 'timeout', (timeout, self, args) =>
      args.length > 0 ? timeout.apply(self, args) : timeout.call(self) * this.timeoutMultiplier,
    );
    // `grepTotal` builds the full title of every test once for each enclosing suite.
    patchMethod(Mocha.Runner.prototype, 'grepTotal', (grepTotal, self, [suite]) =>
      this.#mocha.options.grep === undefined ? suite.total() : grepTotal.call(self, suite),
    );
    patchMethod(Mocha.Runner.prototype, 'runTest', (runTest, self, [done]) => {
      try {
        this.#currentRun?.throwInjectedFailure();
      } catch (error) {
        return done(error);
      }
      return runTest.call(self, done);
    });
  }

  /** The timeout timer of the running test or hook. */
  get timeoutTimer(): unknown {
    return this.#runner?.currentRunnable?.timer;
  }

  /** Indexes and lists the tests of `mocha`, whose files must be loaded. Later runs use this instance. */
  collectTests(mocha: Internal): TestInfo[] {
    this.#mocha = mocha.reporter(function () {}).cleanReferencesAfterRun(false);
    const { forbidOnly, grep, invert = false } = mocha.options;
    if (mocha.suite.hasOnly() && !forbidOnly) mocha.suite.filterOnly();
    [this.#declaredSuites, this.#tests] = [new Map(), []];
    this.#recordSuite(mocha.suite);
    if (!forbidOnly) for (const suite of this.#declaredSuites.keys()) suite._onlyTests = suite._onlySuites = [];
    return this.#tests.map((test) => {
      const name = test.fullTitle();
      return { name, file: test.file, skipped: test.isPending() || grep?.test(name) === Boolean(invert) };
    });
  }

  async run(run: TestRun): Promise<void> {
    this.#currentRun = run;
    this.#pruneSuite(this.#mocha.suite, run);
    this.#mocha.suite.reset();
    await new Promise((resolve) => forwardEvents((this.#runner = this.#mocha.run(resolve)), run));
    this.#runner.dispose();
  }

  /** All of Mocha's references to project values: the functions of tests and hooks, and the contexts. */
  listRoots(): unknown[] {
    const hooks = [...this.#declaredSuites.keys()].flatMap((suite) =>
      [suite._beforeAll, suite._beforeEach, suite._afterEach, suite._afterAll].flat(),
    );
    const contexts = [...this.#declaredSuites.values()].map(({ context }) => context);
    return [...[...this.#tests, ...hooks].map(({ fn }) => fn), ...contexts];
  }

  /** The values that root hooks have assigned to `this`. */
  listSharedRoots(): unknown[] {
    return Object.values(this.#mocha.suite.ctx);
  }

  #recordSuite(suite: Internal): void {
    const { tests, suites, ctx } = suite;
    const declared = { tests, suites, context: { ...ctx }, start: this.#tests.length, end: 0 };
    this.#declaredSuites.set(suite, declared);
    for (const test of tests) test.hotmutIndex = this.#tests.push(test) - 1;
    suite.wasPending = suite.pending;
    for (const child of suites) this.#recordSuite(child);
    declared.end = this.#tests.length;
  }

  /** Removes the tests that `run` excludes and restores the context. Returns whether `suite` still has children. */
  #pruneSuite(suite: Internal, run: TestRun): boolean {
    const declared = this.#declaredSuites.get(suite)!;
    if (suite.parent && !run.includesAnyInRange(declared.start, declared.end)) return false;
    suite.tests = declared.tests.filter((test) => run.includes(test.hotmutIndex));
    suite.suites = declared.suites.filter((child) => this.#pruneSuite(child, run));
    suite.pending = suite.wasPending;
    for (const key of Object.keys(suite.ctx)) delete suite.ctx[key];
    Object.assign(suite.ctx, declared.context);
    return suite.tests.length + suite.suites.length > 0;
  }
}

const getTestIndex = (test: Internal): number | undefined => (test?.retriedTest?.() ?? test)?.hotmutIndex;
const findFirstTest = (suite: Internal): Internal => suite?.tests[0] ?? suite?.suites.map(findFirstTest)[0];

function forwardEvents(runner: Internal, run: TestRun): void {
  let isSkipped = false;
  // `test end` is emitted before the `afterEach` hooks run, so a test ends when the next test or suite hook starts.
  const endRunningTest = (): void => run.running.forEach((testIndex) => run.endTest(testIndex, isSkipped));
  runner.on('test', (test: Internal) => {
    endRunningTest();
    isSkipped = false;
    run.startTest(getTestIndex(test)!);
  });
  runner.on('hook', (hook: Internal) => hook.title.includes(' all" hook') && endRunningTest());
  runner.on('pending', (test: Internal) =>
    run.running.includes(getTestIndex(test)!) ? (isSkipped = true) : run.endTest(getTestIndex(test)!, true),
  );
  runner.on('fail', (runnable: Internal, error: unknown) =>
    run.recordFailure(error, getTestIndex(runnable) ?? run.running[0] ?? getTestIndex(findFirstTest(runnable.parent))),
  );
  runner.on('test end', () => run.shouldStop && runner.abort());
  runner.on('end', endRunningTest);
}
