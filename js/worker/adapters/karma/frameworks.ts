// Intercepts Karma's adapters for Jasmine and Mocha in the browser, at the point where they would run the tests.
import type { LoadedSuite } from '../../browser/adapter.js';
import { createRemoteLookup } from '../../browser/http-client.js';
import { type Internal, observeMethod, patchMethod } from '../../core/patch.js';
import type { TestRun } from '../../core/test-run.js';
import { JasmineSuite } from '../jasmine/suite.js';
import { MochaSuite } from '../mocha/suite.js';

/** Maps stack traces to test files. Only the server has the source maps. */
const findFilesOfStacks = createRemoteLookup<string | null>('stack-files');

/**
 * Records the files that declare the top-level suites and tests, and returns a function that lists them.
 * Each of `methods` of `suitePrototype` adds a child to a suite.
 */
function trackDeclarations(suitePrototype: object, methods: string[], isRoot: (suite: Internal) => boolean) {
  const stacks = new Map<object, string>();
  for (const method of methods)
    observeMethod(
      suitePrototype,
      method,
      (suite, [child]) => isRoot(suite) && stacks.set(child, new Error().stack ?? ''),
    );
  return (): Map<Internal, string | undefined> => {
    const files = findFilesOfStacks([...stacks.values()]);
    return new Map([...stacks.keys()].map((child, index) => [child, files[index] ?? undefined]));
  };
}

/** Resolves at the first call of `object[method]`, and suppresses that call. */
function waitForCall(object: Internal, method: string): Promise<void> {
  const original = object[method];
  return new Promise((resolve) => (object[method] = () => ((object[method] = original), resolve())));
}

async function interceptJasmine(realm: Internal, timeoutMultiplier: number): Promise<LoadedSuite> {
  const { jasmine } = realm;
  const env = jasmine.getEnv();
  const suite = new JasmineSuite(env, realm);
  const getFiles = trackDeclarations(jasmine.Suite.prototype, ['addChild'], (parent) => !parent.parentSuite);
  // Other reporters are kept, because libraries use them as hooks.
  patchMethod(env, 'addReporter', (addReporter, self, [reporter]) =>
    addReporter.call(self, reporter.constructor?.name === 'KarmaReporter' ? {} : reporter),
  );
  let currentRun: TestRun;
  // Under zone.js, a failure stops only its own suite.
  if (jasmine.Spec.prototype.execute)
    observeMethod(jasmine.Spec.prototype, 'execute', (spec) => currentRun.shouldStop && spec.pend());
  await waitForCall(env, 'execute');
  env.addReporter(suite.reporter);
  jasmine.DEFAULT_TIMEOUT_INTERVAL *= timeoutMultiplier;
  const files = getFiles();
  return { tests: suite.collectTests((child) => files.get(child)), run: (run) => suite.run((currentRun = run)) };
}

async function interceptMocha({ Mocha, mocha }: Internal, timeoutMultiplier: number): Promise<LoadedSuite> {
  const suite = new MochaSuite(Mocha);
  suite.timeoutMultiplier = timeoutMultiplier;
  const getFiles = trackDeclarations(Mocha.Suite.prototype, ['addSuite', 'addTest'], (parent) => parent.root);
  await waitForCall(mocha, 'run');
  for (const [child, file] of getFiles()) {
    child.file = file;
    child.eachTest?.((test: Internal) => (test.file = file));
  }
  return { tests: suite.collectTests(mocha), run: (run) => suite.run(run) };
}

/** Call before the framework's scripts execute. Resolves when the tests have loaded. */
export function interceptFramework(realm: Internal, timeoutMultiplier: number): Promise<LoadedSuite> {
  return new Promise((resolve) => {
    let { start } = realm.__karma__;
    let intercept: typeof interceptMocha | undefined;
    // Karma's adapter sets `start` after its framework has loaded, and before any test file.
    Object.defineProperty(realm.__karma__, 'start', {
      get: () => start,
      set(value) {
        start = value;
        if (intercept !== undefined) return;
        intercept = realm.jasmine?.getEnv ? interceptJasmine : realm.mocha?.run && interceptMocha;
        if (intercept !== undefined) resolve(intercept(realm, timeoutMultiplier));
      },
    });
  });
}
