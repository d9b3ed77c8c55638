// Loads the config file and the plugins, which may be scripts and so need Node.
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { type ModuleHooks, registerHooks } from 'node:module';
import { pathToFileURL } from 'node:url';
import { native } from '../native.js';
import { listExternalEntries } from '../plugins/entries.js';
import { restoreOriginalValues, toJson } from '../serialize.js';
import type { ResolvedOptions } from '../types.js';

/** The arguments of `resolveOptions`, for commands that reload the config. */
export interface ConfigSource {
  directory: string;
  configFile?: string;
  overrides: object;
}

export interface ResolvedConfig {
  options: ResolvedOptions;
  warnings: string[];
  /** The names in `reporters` that receive StrykerJS's events. */
  hostedReporters: string[];
}

/** Rust's `Resolution`. */
type Resolution = { options: ResolvedOptions; unknownSettings: Record<string, unknown>; warnings: string[] };

export async function resolveOptions(
  directory: string,
  configFile: string | undefined,
  overrides: object,
): Promise<ResolvedConfig> {
  const fileSettings = await readConfigFile(native.findConfigFile(directory, configFile));
  const omittedPaths: string[] = [];
  const { options, unknownSettings, warnings }: Resolution = JSON.parse(
    native.resolveOptions(toJson(fileSettings, omittedPaths), toJson(overrides, omittedPaths)),
  );
  const hasPlugins = listExternalEntries(options).length > 0;
  const loaded = hasPlugins ? await (await import('../plugins/load.js')).loadPlugins(directory, options) : undefined;
  const schemas = loaded?.schemas ?? [];
  const pluginsJson = toJson({
    plugins: loaded?.plugins.map(({ kind, name }) => ({ kind, name })) ?? [],
    settingNames: schemas.flatMap(({ schema }) => Object.keys(schema.properties ?? {})),
    warnings: loaded?.warnings ?? [],
  });
  const checked: Omit<ResolvedConfig, 'options'> = JSON.parse(
    native.checkPlugins(JSON.stringify(options), pluginsJson, Object.keys(unknownSettings), omittedPaths),
  );
  const config = { ...checked, options, warnings: [...warnings, ...checked.warnings] };
  if (!hasPlugins) return config;

  options.pluginOptions = unknownSettings;
  if (schemas.length > 0)
    config.warnings.push(...(await import('../plugins/settings.js')).applySchemas(options, schemas));
  // Reporters run in this process, so they receive the original values, including those that JSON cannot represent.
  for (const settings of [fileSettings, overrides]) {
    const original = Object.fromEntries(Object.entries(settings).filter(([key]) => !(key in options)));
    options.pluginOptions = restoreOriginalValues(options.pluginOptions, original) as typeof original;
  }
  return config;
}

/** The modification time of each config script at its first import. */
const initialModificationTimes = new Map<string, number>();

async function readConfigFile(path: string | null): Promise<object> {
  if (path === null) return {};
  if (/\.jsonc?$/i.test(path)) return JSON.parse(native.readJsonConfig(path));
  const url = pathToFileURL(realpathSync(path));
  const { mtimeMs } = statSync(path);
  // A server or a watcher must bypass Node's module caches after the script has been edited.
  if (initialModificationTimes.getOrInsert(path, mtimeMs) !== mtimeMs) {
    url.search = String(mtimeMs);
    delete require.cache[realpathSync(path)];
  }
  const isTypeScriptModule =
    /\.[cm]?ts$/.test(path) && /\bexport\s+default\b|\bas\s+default\b/.test(readFileSync(path, 'utf8'));
  const hooks = isTypeScriptModule ? forceTypeScriptModuleFormat(url) : undefined;
  const module: { default?: unknown } = await import(url.href)
    .catch((cause: unknown) => {
      throw new Error(`Cannot load the config file ${path}.\n${String(cause)}`, { cause });
    })
    .finally(() => hooks?.deregister());
  if (typeof module.default !== 'object' || module.default === null || Array.isArray(module.default)) {
    throw new Error(`${path} must export an object of options as its default export.`);
  }
  return module.default;
}

/** TypeScript uses `export default` in CommonJS packages too, where Node would reject it. */
function forceTypeScriptModuleFormat({ href }: URL): ModuleHooks {
  return registerHooks({
    resolve: (specifier, context, resolveNext) =>
      specifier === href
        ? { url: href, format: 'module-typescript', shortCircuit: true }
        : resolveNext(specifier, context),
  });
}
