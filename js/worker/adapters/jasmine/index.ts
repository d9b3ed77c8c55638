// The Jasmine adapter. The whole suite is one test group.
import path from 'node:path';
import { type Internal, patchMethod } from '../../core/patch.js';
import { UnsupportedError } from '../../core/errors.js';
import type { Adapter } from '../../node/adapter.js';
import { ModuleLoader, projectRequire } from '../../node/modules/module-loader.js';
import {
  getPositionalArguments,
  getFlagValue,
  getFlagValues,
  isProjectFile,
  isSelectedTestFile,
} from '../../node/setup.js';
import { createSingleGroup, matchTimeoutTimer } from '../common.js';
import { JasmineSuite } from './suite.js';

async function createJasmine(): Promise<Internal> {
  const exports = projectRequire('jasmine');
  const jasmine = new (exports.default ?? exports)({ projectBaseDir: process.cwd() });
  await jasmine.loadConfigFile(getFlagValue('config') ?? process.env.JASMINE_CONFIG_PATH);
  jasmine.addMatchingHelperFiles(getFlagValues('helper'));
  jasmine.addRequires(getFlagValues('require'));
  const specGlobs = getPositionalArguments().filter((arg) => !arg.includes('='));
  if (specGlobs.length > 0) Object.assign(jasmine, { specDir: '', specFiles: [] }).addMatchingSpecFiles(specGlobs);
  return jasmine;
}

/** Jasmine cannot remove a root hook, so it gets proxies that call the latest load's hooks. The result clears those. */
function proxyRootHooks(): () => void {
  const hooksByName: Record<string, Internal[]> = { beforeAll: [], beforeEach: [], afterEach: [], afterAll: [] };
  let suiteDepth = 0;
  for (const name of ['describe', 'fdescribe', 'xdescribe']) {
    patchMethod(globalThis, name, (describe, self, args) => {
      suiteDepth++;
      try {
        return describe.apply(self, args);
      } finally {
        suiteDepth--;
      }
    });
  }
  for (const [name, hooks] of Object.entries(hooksByName)) {
    let proxyCount = 0;
    patchMethod(globalThis, name, (addHook, _, [hook, timeout]) => {
      if (suiteDepth > 0) return addHook(hook, timeout);
      const index = hooks.push(hook) - 1;
      if (index < proxyCount) return undefined;
      proxyCount++;
      return addHook(function (this: unknown, done: Internal) {
        if (hooks[index]?.length > 0) hooks[index].call(this, done);
        else Promise.resolve(hooks[index]?.call(this)).then(() => done(), done.fail);
      }, timeout);
    });
  }
  return () => Object.values(hooksByName).forEach((hooks) => hooks.splice(0));
}

export function createAdapter(): Adapter {
  const moduleLoader = new ModuleLoader();
  const requiredProjectFiles: string[] = [];
  let jasminePromise: Promise<Internal> | undefined;
  let jasmine: Internal;
  let clearRootHooks: () => void;
  let defaultTimeoutMs: number;
  let suite: JasmineSuite;

  async function initialize(): Promise<void> {
    jasmine = await (jasminePromise ??= createJasmine());
    if (!jasmine.env.parallelReset) throw new UnsupportedError('the installed Jasmine has no env.parallelReset()');
    for (const name of jasmine.requires) {
      const file = projectRequire.resolve(name);
      if (isProjectFile(file)) requiredProjectFiles.push(file);
      else await jasmine.loader.load(name);
    }
    defaultTimeoutMs = jasmine.jasmine.DEFAULT_TIMEOUT_INTERVAL;
    suite = new JasmineSuite(jasmine.env, globalThis);
    clearRootHooks = proxyRootHooks();
  }

  return {
    prepare: async () => projectRequire('jasmine'),

    async discover() {
      const { globalSetup_, globalTeardown_, specFiles } = await (jasminePromise ??= createJasmine());
      if (globalSetup_ || globalTeardown_)
        throw new UnsupportedError("Jasmine's global setup and teardown are not supported");
      return {
        groups: createSingleGroup(specFiles.map((file: string) => path.resolve(file)).filter(isSelectedTestFile)),
      };
    },

    async load(loadContext) {
      if (jasmine === undefined) await initialize();
      moduleLoader.reset(loadContext);
      jasmine.env.parallelReset();
      clearRootHooks();
      jasmine.jasmine.DEFAULT_TIMEOUT_INTERVAL = defaultTimeoutMs * loadContext.timeoutMultiplier;
      for (const file of [...requiredProjectFiles, ...jasmine.helperFiles]) await moduleLoader.load(file);
      // Specs that a helper declares have no file.
      const filesByChildIndex: (string | undefined)[] = jasmine.env.topSuite().children.map(() => undefined);
      for (const file of loadContext.group.files) {
        await moduleLoader.load(file);
        const childCount = jasmine.env.topSuite().children.length;
        while (filesByChildIndex.length < childCount) filesByChildIndex.push(file);
      }
      return suite.collectTests((_, childIndex) => filesByChildIndex[childIndex]);
    },

    run(run) {
      jasmine.env.clearReporters();
      jasmine.env.addReporter(suite.reporter);
      return suite.run(run);
    },

    unload: () => jasmine?.jasmine.clock().uninstall(),
    classifyTimer: matchTimeoutTimer('Async function did not complete'),
  };
}
