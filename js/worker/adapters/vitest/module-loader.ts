// Reloads the project's modules in a Vitest worker, and keeps the dependencies loaded.
import { fileURLToPath, pathToFileURL } from 'node:url';
import vm from 'node:vm';
import { toNativePath } from '../../../platform.js';
import { type Internal, observeMethod, patchMethod } from '../../core/patch.js';
import type { LoadContext } from '../../node/adapter.js';
import { readSourceAsData } from '../../node/io/effects.js';
import { recordModule } from '../../node/io/inputs.js';
import { CommonJsReloader } from '../../node/modules/commonjs.js';
import { isCheapToReload } from '../../node/modules/dependencies.js';
import { exposeScopes } from '../../node/modules/scopes.js';
import { isProjectFile, setup } from '../../node/setup.js';

const HOOK_NAMES = ['beforeAll', 'beforeEach', 'afterEach', 'afterAll'];
const RAW_QUERY = '?raw';
const VITEST_OR_BUILTIN = /[\\/]@?vitest[\\/]|^vitest$|^node:/;

export class VitestModuleLoader {
  #loadContext?: LoadContext;
  #commonJsLoader = new CommonJsReloader();
  #loadCount = 0;
  /** The hooks that each dependency registered when it was evaluated, as Testing Library does for its cleanup. */
  #dependencyHooks = new Map<string, [name: string, args: unknown[]][]>();

  /** `executor` is Vite's module runner, or vite-node's executor before Vitest 4. */
  constructor(
    private executor: Internal,
    private workerState: Internal,
  ) {
    const compiledModules = new Map<string, { code: string; fn: unknown }>();
    patchMethod(vm, 'runInThisContext', (evaluate, _, [code, options]) => {
      if (!code.startsWith("'use strict';async (")) return evaluate(code, options);
      const file = toNativePath(options?.filename ?? '');
      if (!file.endsWith(RAW_QUERY) || !(file.slice(0, -RAW_QUERY.length) in setup.originals)) recordModule(file);
      if (compiledModules.get(file)?.code !== code) {
        const fn = evaluate(isProjectFile(file) ? exposeScopes(file, code, false) : code, options);
        compiledModules.set(file, { code, fn });
      }
      return compiledModules.get(file)?.fn;
    });
    // A `?raw` import must not return the instrumented text. Before Vitest 4, `args[1]` is the module id.
    patchMethod(executor, 'directRequest', (directRequest, self, args) => {
      const id: string = args[1]?.id ?? args[1];
      const text = id.endsWith(RAW_QUERY) ? readSourceAsData(toNativePath(id.slice(0, -RAW_QUERY.length))) : undefined;
      const promise = directRequest.apply(self, args);
      if (text === undefined) return promise;
      return promise.then((exports: object) => Object.defineProperty(exports, 'default', { value: text }));
    });
    const { evaluator } = executor;
    patchMethod(evaluator ?? executor, evaluator ? 'runExternalModule' : 'interopedImport', (load, self, [id]) =>
      VITEST_OR_BUILTIN.test(id) ? load.call(self, id) : this.#loadDependency(id, (url) => load.call(self, url)),
    );
  }

  /** Removes the mocks, and marks the project's modules as not evaluated. */
  reset(loadContext: LoadContext): void {
    this.#loadContext = loadContext;
    this.#commonJsLoader.evictModules(loadContext);
    this.#loadCount++;
    this.executor.mocker?.reset?.();
    const { evaluatedModules, moduleCache, mockMap } = this.workerState;
    // Vitest 2.0 keeps the mocks here.
    mockMap?.clear();
    for (const [id, module] of evaluatedModules?.idToModuleMap ?? moduleCache) {
      if (VITEST_OR_BUILTIN.test(id)) continue;
      if (!evaluatedModules) moduleCache.delete(id);
      else Object.assign(module, { promise: undefined, exports: undefined, evaluated: false }).importers.clear();
    }
  }

  async #loadDependency(id: string, load: (id: string) => Promise<unknown>): Promise<unknown> {
    const file = id.startsWith('file:') ? fileURLToPath(id) : toNativePath(id);
    recordModule(file, true);
    if (isCheapToReload(file)) {
      delete require.cache[file];
      return load(`${pathToFileURL(file).href}?hotmut=${this.#loadCount}`);
    }
    const realm: Internal = globalThis;
    const isLoaded = this.#dependencyHooks.has(id);
    const hooks = this.#dependencyHooks.getOrInsert(id, []);
    for (const [name, args] of hooks) realm[name](...args);
    if (isLoaded) return load(id);
    const hookFunctions = HOOK_NAMES.filter((name) => name in realm).map((name) => [name, realm[name]]);
    const adoptChanges = this.#loadContext?.beginAdoptingChanges();
    for (const [name] of hookFunctions) observeMethod(realm, name, (_, args) => hooks.push([name, args]));
    try {
      return await load(id);
    } finally {
      Object.assign(realm, Object.fromEntries(hookFunctions));
      adoptChanges?.();
    }
  }
}
