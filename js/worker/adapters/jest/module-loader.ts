// Reloads the project's modules in a Jest runtime, and keeps the dependencies loaded.
import vm from 'node:vm';
import { type Internal, patchMethod } from '../../core/patch.js';
import type { LoadContext } from '../../node/adapter.js';
import { getStackFiles } from '../../node/callers.js';
import { recordModule } from '../../node/io/inputs.js';
import { isCheapToReload } from '../../node/modules/dependencies.js';
import { exposeScopes } from '../../node/modules/scopes.js';
import { isProjectFile } from '../../node/setup.js';

const { Script } = vm;
/** The project's modules as compiled for the current runtime, by file. */
const projectModules = new Map<string, { code: string; compiled: unknown }>();
/** Each test file evaluates the dependencies in a new context, but a `vm.Script` can run in any context. */
const dependencyScripts = new Map<string, { code: string; script: vm.Script }>();

function compileModule(file: string, code: string, compile: (code: string) => unknown): Internal {
  recordModule(file);
  if (!isProjectFile(file)) return compile(code);
  if (projectModules.get(file)?.code !== code)
    projectModules.set(file, { code, compiled: compile(exposeScopes(file, code, false)) });
  return projectModules.get(file)?.compiled;
}

/** Returns `undefined` if `code` calls `import()`, which would stay bound to the first test file that loaded it. */
function getDependencyScript(filename: string, code: string, prefix = '', suffix = ''): vm.Script | undefined {
  if (!filename || isProjectFile(filename)) return undefined;
  if (dependencyScripts.get(filename)?.code !== code) {
    if (/\bimport\s*\(/.test(code) || code.startsWith('#!')) return undefined;
    const script = new Script(prefix + code + suffix, { filename, columnOffset: -prefix.length });
    dependencyScripts.set(filename, { code, script });
  }
  return dependencyScripts.get(filename)?.script;
}

/** Patches `node:vm` so that the modules that Jest compiles are cached and expose their scopes. */
export function patchCompilation(): void {
  patchMethod(vm, 'compileFunction', (compileFunction, _, [code, parameters, options]) => {
    const file: string = options?.parsingContext ? (options.filename ?? '') : '';
    const compile = (text: string): unknown =>
      getDependencyScript(file, text, `(function (${parameters}) {`, '\n})')?.runInContext(options.parsingContext) ??
      compileFunction(text, parameters, options);
    return compileModule(file, code, compile);
  });
  vm.Script = new Proxy(Script, {
    construct(_, [code, options], newTarget) {
      const file: string = code?.startsWith?.('({"Object.<anonymous>"') ? options.filename : '';
      const compile = (text: string): unknown =>
        getDependencyScript(file, text) ?? Reflect.construct(Script, [text, options], newTarget);
      return compileModule(file, code, compile);
    },
  });
  // The class exists only with `--experimental-vm-modules`.
  vm.SourceTextModule &&= new Proxy(vm.SourceTextModule, {
    construct(SourceTextModule, [code, options]) {
      const file: string = options?.identifier ?? '';
      recordModule(file);
      return new SourceTextModule(isProjectFile(file) ? exposeScopes(file, code, true) : code, options);
    },
  });
}

export class JestModuleLoader {
  /** The files that register hooks when they are evaluated, as Testing Library does for its cleanup. */
  #hookCallers = new Set<string>();

  constructor(private runtime: Internal) {
    projectModules.clear();
  }

  /** Excludes the globals that a dependency installs from restoration, because it is not evaluated again. */
  preserveDependencyGlobals(loadContext: LoadContext): void {
    const seenNames = new Set<string>();
    patchMethod(this.runtime, 'requireModuleOrMock', (load, self, [parent, name]) => {
      if (name.startsWith('.') || seenNames.has(name) || !isProjectFile(parent)) return load.call(self, parent, name);
      seenNames.add(name);
      const previousFiles = new Set(this.#getRegistry('moduleRegistry').keys());
      const adoptChanges = loadContext.beginAdoptingChanges();
      const exports = load.call(self, parent, name);
      const newFiles = new Set(this.#getRegistry('moduleRegistry').keys()).difference(previousFiles);
      if (![...newFiles].some(isProjectFile)) adoptChanges();
      return exports;
    });
  }

  recordHookCaller(): void {
    const caller = getStackFiles().find((file) => !/[\\/](hotmut|dist[\\/]worker|jest-circus)[\\/]/.test(file));
    if (caller !== undefined) this.#hookCallers.add(caller);
  }

  async loadSetupFile(file: string): Promise<void> {
    const isEsm = this.runtime.unstable_shouldLoadAsEsm(file);
    const exports = isEsm ? await this.runtime.unstable_importModule(file) : this.runtime.requireModule(file);
    if (typeof exports === 'function') await exports();
  }

  /** Removes the mocks, and the modules that the next load must evaluate again, from the runtime's registries. */
  reset(setupFiles: string[]): void {
    const [modules, mocks] = [this.#getRegistry('moduleRegistry'), this.#getRegistry('mockRegistry')];
    // A dependency that stayed loaded would keep its reference to the previous mock.
    const mocksDependency = [...mocks.keys()].some((id) => id.includes('node_modules') || id.startsWith('node'));
    const hasEsModules = this.#getRegistry('esModuleRegistry', '_esmoduleRegistry').size > 0;
    if (mocksDependency || hasEsModules) this.runtime.resetModules();
    mocks.clear();
    for (const [file, module] of modules) {
      const isCheapDirectDependency = isProjectFile(module.parent?.filename ?? '') && isCheapToReload(file);
      if (isProjectFile(file) || isCheapDirectDependency || this.#hookCallers.has(file) || setupFiles.includes(file))
        modules.delete(file);
    }
    this.runtime.enterTestCode?.();
  }

  #getRegistry(name: string, legacyName = `_${name}`): Map<string, Internal> {
    return this.runtime.registries?.[name] ?? this.runtime[legacyName];
  }
}
