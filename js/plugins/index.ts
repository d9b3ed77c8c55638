// Instantiates plugins that were written for StrykerJS. It does not need the addon, so any Node process can use it.
import { createInjector, type Injector, Scope } from 'typed-inject';
import type { ResolvedOptions } from '../types.js';
import { loadPlugins, type Plugin, type PluginKind } from './load.js';
import { createLogger, type Log } from './logger.js';

export { createInjector, type Log };

export interface PluginContext {
  /** The project directory, from which plugins are resolved. */
  dir: string;
  options: ResolvedOptions;
  /** By absolute path. `mutate` is a flag, or a list of ranges with zero-based lines and columns. */
  fileDescriptions?: Record<string, { mutate: boolean | object[] }>;
  /** Receives the messages that `logLevel` or `fileLogLevel` enables. Default: standard error. */
  log?: Log;
  /** The parent injector. Disposing it disposes every value that was created for the plugin. */
  injector?: Injector;
}

const logToStderr: Log = (_, message) => process.stderr.write(`${message}\n`);

export async function findPlugin(kind: PluginKind, name: string, { dir, options }: PluginContext): Promise<Plugin> {
  const { plugins, warnings } = await loadPlugins(dir, options);
  const plugin = plugins.find((other) => other.kind === kind && other.name.toLowerCase() === name.toLowerCase());
  if (plugin === undefined) throw new Error([`No plugin provides the ${kind} "${name}".`, ...warnings].join('\n'));
  return plugin;
}

export async function createPlugin<T>(kind: PluginKind, name: string, context: PluginContext): Promise<T> {
  const plugin = await findPlugin(kind, name, context);
  const { options, log = logToStderr, injector: parentInjector = createInjector() } = context;
  const getLogger = (category: string = name): object => createLogger(category, options, log);
  const getTargetLogger = (target?: Function): object => getLogger(target?.name || name);
  getTargetLogger.inject = ['$target'] as const;
  const injector = parentInjector
    .provideValue('options', toStrykerOptions(options))
    .provideFactory('fileDescriptions', () => context.fileDescriptions ?? {})
    .provideValue('getLogger', getLogger)
    .provideFactory('logger', getTargetLogger, Scope.Transient);
  try {
    if (plugin.factory) return injector.injectFunction(plugin.factory) as T;
    if (plugin.injectableClass) return injector.injectClass(plugin.injectableClass) as T;
    if (plugin.value) return plugin.value as T;
    throw new Error('It has no "factory", "injectableClass" or "value".');
  } catch (cause) {
    throw new Error(`Cannot create the ${kind} "${name}" of ${plugin.entry}. ${String(cause)}`, { cause });
  }
}

/** In StrykerJS, plugin settings are top-level options, and an unset option is absent instead of `null`. */
function toStrykerOptions({ pluginOptions, ...options }: ResolvedOptions): object {
  const nullableKeys = ['break', 'plugins'];
  const json = JSON.stringify(
    { ...options, overridden: null },
    (key, value) => value ?? (nullableKeys.includes(key) ? null : undefined),
  );
  return { ...JSON.parse(json), ...pluginOptions };
}
