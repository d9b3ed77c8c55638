// Selects the entries of `plugins` and `appendPlugins` that must be loaded.
import type { ResolvedOptions } from '../types.js';

/** StrykerJS's own packages, specified by name, path or URL, are replaced by hotmut's built-in features. */
export function isStrykerPackage(entry: string): boolean {
  return /(^|node_modules[\\/])(@|%40)stryker-mutator[\\/](?!.*node_modules)/.test(entry);
}

export function listExternalEntries({ plugins, appendPlugins }: ResolvedOptions): string[] {
  return [...plugins, ...appendPlugins].filter((entry) => !isStrykerPackage(entry));
}
