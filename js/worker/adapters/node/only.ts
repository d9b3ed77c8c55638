// Applies node:test's rules for `only` to recorded declarations, because each run replays a different subset of them.
import type { Declaration } from './recorder.js';

const nodeFlags = [...process.execArgv, ...(process.env.NODE_OPTIONS?.split(/\s+/) ?? [])].join(' ');
/** `node --test` ignores `only` without its flag. */
const isFilteringByOnly = /--test-only(\s|$)/.test(nodeFlags);

const hasOnly = ({ options, children }: Declaration): boolean => options.only || children?.some(hasOnly);

function skipDeclaration({ options, children }: Declaration): void {
  options.skip = true;
  children?.forEach(skipDeclaration);
}

/** Sets the option `skip` of the tests and suites in `declarations` that node:test would not run. */
export function applyOnlyFilter(declarations: Declaration[], isRoot = true): void {
  if (!isFilteringByOnly) return;
  const requiresOnly = isRoot || declarations.some(hasOnly);
  for (const declaration of declarations.filter(({ kind }) => kind === 'test' || kind === 'describe')) {
    const { options, children } = declaration;
    if (!hasOnly(declaration) && (requiresOnly || options.only === false)) skipDeclaration(declaration);
    else if (children) applyOnlyFilter(children, false);
  }
}

/** The options with which node:test runs a replayed test or suite, whatever its siblings are. */
export const bypassOnlyFilter = (options?: object): object => ({ ...options, only: isFilteringByOnly || undefined });

/**
 * Calls `startHarness`, which must declare the first test of the process, so that subtests follow the same rules.
 * Without `NODE_TEST_CONTEXT`, node:test filters by `only` even without the flag.
 */
export function withOnlyMode<T>(startHarness: () => T): T {
  if (isFilteringByOnly || process.env.NODE_TEST_CONTEXT) return startHarness();
  // Node's own values would replace the reporter.
  process.env.NODE_TEST_CONTEXT = 'hotmut';
  try {
    return startHarness();
  } finally {
    delete process.env.NODE_TEST_CONTEXT;
  }
}
