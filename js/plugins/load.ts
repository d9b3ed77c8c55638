// Imports the modules that `plugins` and `appendPlugins` specify.
import fs from 'node:fs';
import Module from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ResolvedOptions } from '../types.js';
import { isStrykerPackage, listExternalEntries } from './entries.js';

export type PluginKind = 'Reporter' | 'Checker' | 'TestRunner' | 'Ignore';

export interface Plugin {
  kind: PluginKind;
  name: string;
  value?: unknown;
  factory?: () => unknown;
  injectableClass?: new () => unknown;
  /** The package name or the path of the module that exports it. */
  entry: string;
}

type Schema = Partial<Record<'properties' | 'definitions' | '$defs', object>>;
export type PluginSchema = { entry: string; schema: Schema };
type PluginModule = { strykerPlugins?: Plugin[]; strykerValidationSchema?: Schema; default?: PluginModule };
type LoadResult = { plugins: Plugin[]; schemas: PluginSchema[]; warnings: string[] };

export const isPath = (entry: string): boolean => path.isAbsolute(entry) || entry.startsWith('.');

/** As in StrykerJS, a module that fails to load is only a warning, until an option names one of its plugins. */
export async function loadPlugins(directory: string, options: ResolvedOptions): Promise<LoadResult> {
  const { plugins, schemas, warnings }: LoadResult = { plugins: [], schemas: [], warnings: [] };
  const entries = listExternalEntries(options).flatMap((entry) => {
    const matches = entry.includes('*') ? findInstalledPackages(directory, entry) : [entry];
    if (matches.length === 0) warnings.push(`No installed package matches the plugin pattern "${entry}".`);
    return matches.filter((match) => !isStrykerPackage(match));
  });
  for (const entry of new Set(entries)) {
    try {
      const specifier = isPath(entry) ? pathToFileURL(path.resolve(directory, entry)).href : entry;
      const module = await importFromDirectory<PluginModule>(directory, specifier);
      // Node does not detect every named export of a CommonJS module.
      const { strykerPlugins, strykerValidationSchema: schema } = { ...module.default, ...module };
      if (!strykerPlugins && !schema) {
        warnings.push(`The plugin "${entry}" exports neither "strykerPlugins" nor "strykerValidationSchema".`);
      }
      if (strykerPlugins?.some((plugin) => typeof plugin?.kind !== 'string' || typeof plugin.name !== 'string')) {
        throw new Error('Each of its "strykerPlugins" needs a "kind" and a "name".');
      }
      plugins.push(...(strykerPlugins ?? []).map((plugin) => Object.assign(Object.create(plugin), { entry })));
      if (schema?.properties) schemas.push({ entry, schema });
    } catch (error) {
      warnings.push(
        !isPath(entry) && String(error).includes(`Cannot find package '${entry}'`)
          ? `The plugin "${entry}" is not installed. Install it: npm install --save-dev ${entry}`
          : `Cannot load the plugin "${entry}". ${String(error)}`,
      );
    }
  }
  return { plugins, schemas, warnings };
}

/** Imports `specifier` as a file in `directory` would. `require.resolve` cannot find an ESM-only package. */
export function importFromDirectory<T>(directory: string, specifier: string): Promise<T> {
  const file = path.join(directory, 'package.json');
  const importer = new Module(file) as Module & { _compile(code: string, file: string): void };
  importer['_compile']('module.exports = (specifier) => import(specifier);', file);
  return importer.exports(specifier);
}

/** Returns the packages that match `pattern` in the `node_modules` of `directory` and of its ancestors. */
function findInstalledPackages(directory: string, pattern: string): string[] {
  const scope = pattern.slice(0, pattern.lastIndexOf('/') + 1);
  const matcher = new RegExp(`^${pattern.split('*').map(RegExp.escape).join('.*')}$`);
  const scopeDirectory = path.join(directory, 'node_modules', scope);
  const names = fs.existsSync(scopeDirectory) ? fs.readdirSync(scopeDirectory) : [];
  const matches = names.filter((name) => !/^[.@]/.test(name) && matcher.test(scope + name)).map((name) => scope + name);
  const parent = path.dirname(directory);
  return parent === directory ? matches : [...matches, ...findInstalledPackages(parent, pattern)];
}
