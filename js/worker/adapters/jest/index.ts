// The Jest adapter. Jest's CLI starts normally, and is suspended at the point where it would run the test files.
import { hash } from 'node:crypto';
import Module from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { GroupSpec } from '../../../generated/protocol.js';
import { type Internal, patchMethod } from '../../core/patch.js';
import { UnsupportedError } from '../../core/errors.js';
import type { Adapter } from '../../node/adapter.js';
import { recordModule } from '../../node/io/inputs.js';
import { isProjectFile, isSelectedTestFile, normalizePaths } from '../../node/setup.js';
import { getChangedVariables, setWorkerIds } from '../common.js';
import { requireJestClass, runJest } from './config.js';
import { patchCompilation } from './module-loader.js';
import { JestTestFile, type RunnerArgs } from './test-file.js';

const ARGV = { reporters: [], silent: true, verbose: false, bail: 0, detectOpenHandles: false, detectLeaks: false };

interface SuspendedJest {
  /** Jest's `Test` objects: one for each test file of each project. */
  tests: Internal[];
  globalConfig?: Internal;
  runFile?(test: Internal): Promise<unknown>;
  /** Lets Jest continue with its global teardown. */
  resume(): Promise<unknown>;
}

let originalRunTests: Internal;

function startJest({ runsGlobalSetup }: { runsGlobalSetup: boolean }): Promise<SuspendedJest> {
  return new Promise((onSuspended, onError) => {
    const { prototype } = requireJestClass('jest-runner');
    originalRunTests ??= prototype.runTests;
    prototype.runTests = function (this: Internal, tests: Internal[], ...otherArgs: unknown[]): Promise<void> {
      const runFile = (test: Internal): Promise<unknown> =>
        new Promise((resolve, reject) => {
          const runner = new this.constructor(this._globalConfig, this._context);
          runner.on('test-file-failure', ([, error]: unknown[]) => reject(error));
          originalRunTests.call(runner, [test], ...otherArgs).then(resolve, reject);
          // `runTests` sets the variable to 1.
          setWorkerIds('JEST_WORKER_ID');
        });
      return new Promise((resolve) =>
        onSuspended({ tests, globalConfig: this._globalConfig, runFile, resume: () => (resolve(), completion) }),
      );
    };
    const argv = runsGlobalSetup ? ARGV : { ...ARGV, globalSetup: '', globalTeardown: '' };
    const completion = runJest(argv, { isolatesModules: true });
    completion.then(() => onSuspended({ tests: [], resume: () => completion }), onError);
  });
}

const projectIds = new WeakMap<object, string>();

/** Omits `id` and `name`, path hashes that differ between sandboxes, and the hooks, which differ between processes. */
function hashConfig(config: Internal): string {
  const { id: _id, name: _name, globalSetup: _setup, globalTeardown: _teardown, ...settings } = config;
  // The path of a package depends on whether the sandbox has a copy of it.
  return hash('sha1', normalizePaths(JSON.stringify(settings)).replaceAll(/"[^"]*node_modules/g, '"'));
}

const getProjectId = (test: Internal): string => projectIds.getOrInsertComputed(test.context.config, hashConfig);

export function createAdapter(isFirst: boolean): Adapter {
  const initialEnv = { ...process.env };
  let jestPromise: Promise<SuspendedJest> | undefined;
  let current: { group: GroupSpec; file: JestTestFile; close(): Promise<unknown> } | undefined;
  patchCompilation();

  /** Lets Jest create the environment for the file of `group`, and keeps that environment until `close` is called. */
  async function openTestFile(group: GroupSpec): Promise<typeof current> {
    const { tests, runFile } = await (jestPromise ??= startJest({ runsGlobalSetup: isFirst }));
    const test = tests.find((other) => other.path === group.files[0] && getProjectId(other) === group.project);
    const { config: projectConfig } = test.context;
    if (!projectConfig.testRunner.includes('jest-circus'))
      throw new UnsupportedError(
        `Jest's testRunner is "${projectConfig.testRunner}", and only jest-circus is supported`,
      );
    const testRunner = path.join(__dirname, 'test-runner.js');
    const transformIgnorePatterns = [...projectConfig.transformIgnorePatterns, 'adapters.jest.test-runner\\.js$'];
    const config = { ...projectConfig, testRunner, transformIgnorePatterns, setupFiles: [] };
    return new Promise((resolve, reject) => {
      (globalThis as Internal)[Symbol.for('jest.hotmut')] = (args: RunnerArgs) =>
        new Promise((_, abort) => {
          const file = new JestTestFile(args, projectConfig);
          resolve({ group, file, close: () => file.close().then(() => (abort(new Error('closed')), completion)) });
        });
      const completion = runFile!({ ...test, context: { ...test.context, config } }).catch(reject);
    });
  }

  return {
    async discover() {
      const { tests, globalConfig } = await (jestPromise ??= startJest({ runsGlobalSetup: true }));
      const projectConfigs = tests.map((test) => test.context.config);
      const customRunner = projectConfigs.find(({ runner }) => !runner.includes(`jest-runner${path.sep}`))?.runner;
      if (customRunner) throw new UnsupportedError(`the custom runner "${customRunner}" is not supported`);
      const configs = [globalConfig, ...projectConfigs];
      for (const config of configs) recordModule(config?.globalSetup ?? '');
      const groups = tests
        .filter((test) => isSelectedTestFile(test.path))
        .map((test): GroupSpec => ({ files: [test.path], project: getProjectId(test), environment: '' }));
      if (!configs.some((config) => config?.globalSetup || config?.globalTeardown)) return { groups };
      return { groups, role: 'host', env: getChangedVariables(initialEnv) };
    },

    // The first load reports an error.
    warmUp: () => void (isFirst || (jestPromise = startJest({ runsGlobalSetup: false })).catch(() => {})),
    async prepare() {
      // The first process starts Jest again in `discover`, with the global setup.
      const { tests } = await (jestPromise ?? startJest({ runsGlobalSetup: false }));
      for (const { testEnvironment, transform } of new Set<Internal>(tests.map((test) => test.context.config))) {
        for (const file of [testEnvironment, ...transform.map(([, transformer]: string[]) => transformer)])
          if (!isProjectFile(file)) await import(pathToFileURL(file).href);
      }
    },
    finish: async () => void (await (await jestPromise)?.resume()),

    async load(loadContext) {
      const { group } = loadContext;
      if (current?.group.files[0] !== group.files[0] || current.group.project !== group.project) {
        await current?.close();
        current = undefined;
        current = await openTestFile(group);
      }
      return current!.file.load(loadContext).finally(() => Module.flushCompileCache());
    },

    run: (run) => current!.file.run(run),
    unload: () => current?.file.unload(),
    classifyTimer: (timer) =>
      timer._idleTimeout === Math.trunc(current?.file.timeoutMs ?? 0) ? 'deadline' : undefined,
  };
}

export async function runPlain(files: string[]): Promise<void> {
  patchMethod(requireJestClass('jest-runner').prototype, 'runTests', (runTests, runner, args) => {
    const completion = runTests.apply(runner, args);
    setWorkerIds('JEST_WORKER_ID');
    return completion;
  });
  const selection = files.length > 0 && {
    _: files,
    runTestsByPath: true,
    testPathPattern: undefined,
    testPathPatterns: undefined,
  };
  const { results } = await runJest({ ...selection, bail: 1 }, { isolatesModules: false });
  // Old versions also fail for a snapshot file without a test file, which no mutant can cause.
  const hasOnlyObsoleteFiles = results.snapshot.filesRemoved > 0 && results.numFailedTestSuites === 0;
  process.exit(results.success || hasOnlyObsoleteFiles ? 0 : 1);
}
