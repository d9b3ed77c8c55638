// The Mocha adapter. The whole suite is one test group.
import fs from 'node:fs';
import path from 'node:path';
import type { Internal } from '../../core/patch.js';
import { UnsupportedError } from '../../core/errors.js';
import type { Adapter } from '../../node/adapter.js';
import { ModuleLoader, projectRequire } from '../../node/modules/module-loader.js';
import { isSelectedTestFile, runnerRequire, setup } from '../../node/setup.js';
import { createSingleGroup, requireFromLib } from '../common.js';
import { MochaSuite } from './suite.js';

const requireMocha = (name: string): Internal => requireFromLib('Mocha', [`${name}.js`, `${name}.cjs`]);
/** Whether `name`, a value of `--require`, is a path and not a package name. */
const isLocalFile = (name: string): boolean => fs.existsSync(name) || fs.existsSync(`${name}.js`);

/** Resolves the options as Mocha's CLI does, then disables parallel mode, bail and reporters. */
function readOptions(): Internal {
  const options = requireMocha('cli/options').loadOptions(setup.args);
  for (const key of Object.keys(options))
    options[key.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase())] ??= options[key];
  return { ...options, parallel: false, bail: false, reporter: 'base', reporterOption: undefined };
}

function getNodeArgs(options: Internal): string[] {
  const { isNodeFlag, unparseNodeFlags } = requireMocha('cli/node-flags');
  const flags = Object.entries(options).filter(
    ([key]) => key === key.toLowerCase() && isNodeFlag(key) && !key.startsWith('inspect'),
  );
  return options['node-option']?.map((option: string) => `--${option}`) ?? unparseNodeFlags(Object.fromEntries(flags));
}

function findTestFiles(options: Internal): string[] {
  const { ignore = [], extension = [], file = [], recursive = false, sort = false } = options;
  const spec = [...(options._ ?? []), ...(options.spec ?? [])];
  if (spec.length === 0) spec.push('./test');
  const collector = requireMocha('cli/collect-files');
  const result = (collector.collectFiles ?? collector)({ ignore, extension, file, recursive, sort, spec });
  const setupFiles = file.map((name: string) => path.resolve(name));
  return (result.files ?? result).filter(
    (testFile: string) => isSelectedTestFile(testFile) || setupFiles.includes(testFile),
  );
}

/** Loads the modules of `--require`, and returns their root hooks and global fixtures as Mocha options. */
async function loadPlugins(names: string[], moduleLoader: ModuleLoader): Promise<object> {
  const pluginModule = requireMocha('plugin-loader');
  const pluginLoader = (pluginModule.PluginLoader ?? pluginModule).create();
  for (const name of names) {
    const exports = isLocalFile(name)
      ? await moduleLoader.load(projectRequire.resolve(path.resolve(name)))
      : await requireMocha('nodejs/esm-utils').requireOrImport(name);
    if (typeof exports === 'object' && exports !== null) pluginLoader.load(exports);
  }
  return pluginLoader.finalize();
}

export function createAdapter(): Adapter {
  const moduleLoader = new ModuleLoader();
  /** `describe`, `it` and the other interface functions, which Mocha creates for each file. */
  const interfaceFunctions = new WeakSet<object>();
  let options: Internal;
  let Mocha: Internal;
  let suite: MochaSuite;

  async function initialize(): Promise<void> {
    options = readOptions();
    const exports = runnerRequire(path.join(setup.runnerProgram ?? '', '../..'));
    Mocha = exports.default ?? exports;
    adapter.waitsForExit = !options.exit;
    // Packages such as tsx register module hooks, which must happen only once.
    const packageNames = (options.require ?? []).filter((name: string) => !isLocalFile(name));
    await requireMocha('cli/run-helpers').handleRequires(packageNames);
    suite = new MochaSuite(Mocha);
  }

  const adapter: Adapter = {
    prepare: async () => requireMocha('cli/run-helpers') && readOptions(),

    async discover() {
      const cliOptions = readOptions();
      if (cliOptions.delay) throw new UnsupportedError("Mocha's --delay is not supported");
      return { groups: createSingleGroup(findTestFiles(cliOptions)), nodeArgs: getNodeArgs(cliOptions) };
    },

    async load(loadContext) {
      if (Mocha === undefined) await initialize();
      suite.timeoutMultiplier = loadContext.timeoutMultiplier;
      moduleLoader.reset(loadContext);
      const plugins = await loadPlugins(options.require ?? [], moduleLoader);
      const mocha = new Mocha({ ...options, ...plugins, fullTrace: true });
      const { suite: rootSuite } = mocha;
      for (const file of loadContext.group.files) {
        const globals = {};
        rootSuite.emit('pre-require', globals, file, mocha);
        for (const value of Object.values(globals)) interfaceFunctions.add(Object(value));
        Object.assign(globalThis, globals);
        rootSuite.emit('require', await moduleLoader.load(file), file, mocha);
        rootSuite.emit('post-require', globalThis, file, mocha);
      }
      return suite.collectTests(mocha);
    },

    run: (run) => suite.run(run),
    classifyTimer: (timer) => (suite?.timeoutTimer === timer ? 'deadline' : undefined),
    getRoots: () => suite.listRoots(),
    getSharedRoots: () => suite.listSharedRoots(),
    isRunnerObject: (value) =>
      interfaceFunctions.has(value) ||
      value instanceof Mocha.Suite ||
      value instanceof Mocha.Runnable ||
      value instanceof Mocha.Context,
  };
  return adapter;
}
