// The adapter in Vitest's main process, which compiles modules for all workers and starts them in Vitest's pool.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { toNativePath } from '../../../platform.js';
import type { Internal } from '../../core/patch.js';
import { UnsupportedError } from '../../core/errors.js';
import type { Adapter } from '../../node/adapter.js';
import { recordModule } from '../../node/io/inputs.js';
import { isSelectedTestFile, runnerRequire, setup } from '../../node/setup.js';
import { getChangedVariables, omitUndefined, UNSUPPORTED_TEST_METHODS } from '../common.js';
import { groupSpecifications, provideEnvironmentGlobs } from './groups.js';
import { allowLinkedFiles, listProjects, replaceGlobalSetup, saveProvidedContext } from './sandbox.js';
import { upgradeMainProcess } from './version-2.js';

/** Large enough that the pool never queues a worker. */
const POOL_SIZE = 1024;
const SUPPORTED_POOLS = ['forks', 'threads', 'vmForks', 'vmThreads'];

/** Writes the module for the `runner` option. It is in `node_modules`, so that Node loads it and not Vite. */
function writeRunnerModule(isFirst: boolean): string {
  const file = path.join(setup.cacheDirectory, 'node_modules', 'hotmut-runner.mjs');
  const workerUrl = JSON.stringify(pathToFileURL(path.join(__dirname, 'worker.js')).href);
  const source = `import worker from ${workerUrl};\nexport default await worker.createRunnerClass();\n`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  // The main process of a private sandbox must not truncate the file while a worker of another sandbox reads it.
  if (isFirst) fs.writeFileSync(file, source);
  return file;
}

function assertSupported({ browser, runner, experimental, pool }: Internal): void {
  if (browser?.enabled) throw new UnsupportedError("Vitest's browser mode is not supported");
  if (runner) throw new UnsupportedError(`the custom runner "${runner}" is not supported`);
  if (experimental?.viteModuleRunner === false) throw new UnsupportedError('viteModuleRunner: false is not supported');
  if (!SUPPORTED_POOLS.includes(pool)) throw new UnsupportedError(`the pool "${pool}" is not supported`);
}

/** Makes the pool start a new process with `runner` for each request, and disables shuffling and snapshot updates. */
function overrideConfig(config: Internal, runner: string): void {
  const forkOptions = { singleFork: false, isolate: true, minForks: 0, maxForks: POOL_SIZE };
  if (config.poolOptions) config.poolOptions.forks = { ...config.poolOptions[config.pool], ...forkOptions };
  const poolConfig = { pool: 'forks', isolate: true, fileParallelism: true, minWorkers: 0, maxWorkers: POOL_SIZE };
  Object.assign(config, poolConfig, { runner, disableConsoleIntercept: true, poolMatchGlobs: [] });
  config.snapshotOptions.updateSnapshot = 'none';
  config.sequence.shuffle = false;
}

/** The config file with its imports, and the modules that Vite has compiled so far: those of the global setup. */
function listSetupFiles({ vite }: Internal): string[] {
  const environments: Internal[] = Object.values(vite.environments ?? { vite });
  const compiledFiles = environments.flatMap(({ moduleGraph }) => [...moduleGraph.fileToModulesMap.keys()]);
  return [...vite.config.configFileDependencies, ...compiledFiles];
}

/** Parses the arguments with Vitest's own parser. Resolves to Vitest and the file filters. */
async function startVitest(): Promise<[vitest: Internal, filters: string[]]> {
  Object.assign(process.env, { TEST: 'true', VITEST: 'true', NODE_ENV: process.env.NODE_ENV ?? 'test' });
  const { createVitest, parseCLI } = await import(pathToFileURL(runnerRequire.resolve('vitest/node')).href);
  const { filter, options } = parseCLI(['vitest', ...setup.args], { allowUnknownOptions: true });
  // On the command line, `exclude` adds to the config's patterns.
  const userOptions = omitUndefined({
    ...options,
    exclude: undefined,
    cliExclude: options.exclude,
    reporter: undefined,
  });
  const disabled = { watch: false, ui: false, api: false, coverage: { enabled: false }, typecheck: { enabled: false } };
  return [await createVitest('test', { ...userOptions, ...disabled, run: true, reporters: [{}], bail: 0 }), filter];
}

export function createAdapter(isFirst: boolean): Adapter {
  let vitestPromise: ReturnType<typeof startVitest> | undefined;
  let vitest: Internal;
  let specifications: Internal[];

  return {
    prepare: () => (vitestPromise = startVitest()),

    async discover() {
      const [mainProcess, filters] = await (vitestPromise ??= startVitest());
      vitest = upgradeMainProcess(mainProcess);
      specifications = (await vitest.globTestSpecifications(filters)).filter(
        ({ moduleId, pool }: Internal) => isSelectedTestFile(toNativePath(moduleId)) && pool !== 'typescript',
      );
      for (const { config } of vitest.projects) assertSupported(config);
      allowLinkedFiles(vitest);
      provideEnvironmentGlobs(vitest.projects);
      const groups = groupSpecifications(specifications);
      const runner = writeRunnerModule(isFirst);
      for (const { config } of [vitest, ...vitest.projects]) overrideConfig(config, runner);
      const initialEnv = { ...process.env };
      if (!isFirst) replaceGlobalSetup(vitest);
      // The first call creates the pool. Together, the two calls run the global setup.
      await vitest.runTestSpecifications([]);
      await vitest.initializeGlobalSetup(specifications);
      if (isFirst) saveProvidedContext(vitest);
      for (const file of [vitest, ...vitest.projects].flatMap(listSetupFiles)) recordModule(toNativePath(file));
      if (!vitest.pool?.runTests) throw new UnsupportedError('the installed Vitest has no pool.runTests()');
      // Vitest raises an error when the engine kills a worker. It must not end this process.
      for (const event of ['uncaughtException', 'unhandledRejection'])
        process.removeAllListeners(event).on(event, () => {});
      return { groups, role: 'spawner', env: getChangedVariables(initialEnv) };
    },

    async spawn(group) {
      const { project, moduleId } = specifications.find(
        (other) => toNativePath(other.moduleId) === group.files[0] && other.project.name === group.project,
      );
      const specification = project.createSpecification(moduleId, undefined, 'forks');
      const poolError = await vitest.pool.runTests([specification], []).catch((error: unknown) => error);
      const error = poolError?.errors?.[0] ?? poolError ?? vitest.state.getUnhandledErrors().at(-1);
      return [error?.message ?? "Vitest's worker exited immediately.", error?.cause?.message]
        .filter(Boolean)
        .join('\n');
    },

    async finish() {
      for (const project of listProjects(vitest)) await project._teardownGlobalSetup();
    },

    ...UNSUPPORTED_TEST_METHODS,
  };
}
