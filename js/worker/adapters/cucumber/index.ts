// The Cucumber adapter. All features are one test group. They are parsed once, and a load evaluates the support code.
import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import { register } from 'node:module';
import { pathToFileURL } from 'node:url';
import { type Internal, patchMethod } from '../../core/patch.js';
import type { TestRun } from '../../core/test-run.js';
import type { Adapter } from '../../node/adapter.js';
import { ModuleLoader, projectRequire } from '../../node/modules/module-loader.js';
import { isProjectFile } from '../../node/setup.js';
import { createSingleGroup, matchTimeoutTimer } from '../common.js';
import { type DryRunResult, performDryRun, requireCucumber } from './config.js';
import { StepCache } from './step-cache.js';

export { runPlain } from './config.js';

const { structuredClone } = globalThis;
const SKIPPED_TEST_CASE = { run: () => 'SKIPPED' };

/** Cucumber's manual recommends a support file that registers the compiler. Such a `file` must run only once. */
function registersCompiler(file: string): boolean {
  const text = fs.readFileSync(file, 'utf8');
  return /\bregister\b/.test(text) && /['"](tsx|ts-node|node:module|@babel|@swc)/.test(text) && !/@cucumber/.test(text);
}

export function createAdapter(): Adapter {
  const moduleLoader = new ModuleLoader();
  let dryRunPromise: Promise<DryRunResult> | undefined;
  let dryRun: DryRunResult;
  let supportFiles: string[];
  let libraryBuilder: Internal;
  let library: Internal;
  let stepCache: StepCache;
  let currentRun: TestRun;
  let timeoutMultiplier = 1;

  async function initialize(): Promise<void> {
    dryRun = await (dryRunPromise ??= performDryRun());
    libraryBuilder = requireCucumber('support_code_library_builder/index.js').default;
    adapter.waitsForExit = !dryRun.forcesExit;
    const { requireModules, requirePaths, importPaths, loaders = [] } = dryRun.supportArgs;
    const requiredFiles: string[] = requireModules.map((name: string) => projectRequire.resolve(name));
    const projectFiles = [...requiredFiles.filter(isProjectFile), ...requirePaths, ...importPaths];
    const compilerFiles = projectFiles.filter(registersCompiler);
    for (const file of requiredFiles) if (!isProjectFile(file)) projectRequire(file);
    // The modules of Cucumber's `loader` option export asynchronous hooks, which `registerHooks` does not accept.
    for (const specifier of loaders) register(specifier, pathToFileURL('./'));
    for (const file of compilerFiles) await moduleLoader.load(file);
    supportFiles = projectFiles.filter((file) => !compilerFiles.includes(file));
    stepCache = new StepCache();
    patchTestCaseRunner();
    patchUserCodeRunner();
  }

  function patchTestCaseRunner(): void {
    const runnerModule = requireCucumber('runtime/test_case_runner.js');
    const { default: TestCaseRunner } = runnerModule;
    const { shouldCauseFailure } = requireCucumber('runtime/helpers.js');
    const testIndexes = new Map(dryRun.scenarios.map(({ pickleId }, index) => [pickleId, index]));
    async function runScenario(args: Internal, testIndex: number): Promise<string> {
      let status = 'FAILED';
      currentRun.startTest(testIndex);
      try {
        // The constructor creates the `World`, which is project code and therefore part of the test.
        const runner = new TestCaseRunner(args);
        status = await runner.run();
        if (shouldCauseFailure(status, dryRun.runtimeArgs.options)) {
          const { message } = runner.getWorstStepResult();
          currentRun.recordFailure(message ?? `A step is ${status.toLowerCase()}.`, testIndex);
        }
      } catch (error) {
        currentRun.recordFailure(error, testIndex);
      }
      currentRun.endTest(testIndex, status === 'SKIPPED');
      return status;
    }
    runnerModule.default = function (args: Internal) {
      const index = testIndexes.get(args.pickle.id)!;
      return currentRun.includes(index) && !currentRun.shouldStop
        ? { run: () => runScenario(args, index) }
        : SKIPPED_TEST_CASE;
    };
  }

  /** Applies `timeoutMultiplier` and failure injection, and reports the errors of `BeforeAll` and `AfterAll` hooks. */
  function patchUserCodeRunner(): void {
    patchMethod(requireCucumber('user_code_runner.js').default, 'run', (runUserCode, self, [args]) => {
      const isInScenario = currentRun.running.length > 0;
      const fn = isInScenario && currentRun.request.injectsFailure ? () => currentRun.throwInjectedFailure() : args.fn;
      const timeoutInMilliseconds = args.timeoutInMilliseconds * timeoutMultiplier;
      const promise = runUserCode.call(self, { ...args, fn, timeoutInMilliseconds });
      if (isInScenario) return promise;
      return promise.then(
        (result: Internal) => (result.error != null && currentRun.recordFailure(result.error), result),
      );
    });
  }

  const adapter: Adapter = {
    warmUp: () => void (dryRunPromise ??= performDryRun()).catch(() => {}),

    async discover() {
      const { scenarios } = await (dryRunPromise ??= performDryRun());
      return { groups: createSingleGroup([...new Set(scenarios.map(({ file }) => file))]) };
    },

    async load(loadContext) {
      if (dryRun === undefined) await initialize();
      timeoutMultiplier = loadContext.timeoutMultiplier;
      moduleLoader.reset(loadContext);
      let nextId = 0;
      libraryBuilder.reset(dryRun.supportArgs.cwd, () => String(nextId++), dryRun.supportArgs);
      for (const file of supportFiles) await moduleLoader.load(file);
      library = libraryBuilder.finalize();
      stepCache.setLibrary(library);
      return dryRun.scenarios.map(({ name, file }) => ({ name, file, skipped: false }));
    },

    async run(run) {
      currentRun = run;
      const { options } = dryRun.runtimeArgs;
      const runtime = await dryRun.makeRuntime({
        ...dryRun.runtimeArgs,
        eventBroadcaster: new EventEmitter(),
        supportCodeLibrary: library,
        options: { ...options, worldParameters: structuredClone(options.worldParameters) },
      });
      await (runtime.run ?? runtime.start).call(runtime).catch((error: unknown) => run.recordFailure(error));
      // Cucumber's CLI overwrites any exit code that the tests set.
      process.exitCode = undefined;
    },

    classifyTimer: matchTimeoutTimer('timeoutMessage'),
    getRoots() {
      const definitions: Internal[] = Object.values(library).filter(Array.isArray).flat();
      const customTypes = [...library.parameterTypeRegistry.parameterTypes].filter((type) => !type.builtin);
      const functions = definitions.flatMap(({ code, unwrappedCode }) => [code, unwrappedCode]);
      return [library.World, ...functions, ...customTypes.map((type) => type.transformFn)];
    },
  };
  return adapter;
}
