// Finds the tests that leave state changed. Where the comparison would be too expensive, a test is assumed to.
import type { WriteDetectionLimits } from '../../../generated/protocol.js';
import { platform } from '../platform.js';
import type { GlobalStateSnapshot } from './global-state.js';
import type { HeapSnapshot } from './heap-snapshot.js';
import type { ScopeList } from './scope-list.js';

export interface StateSnapshot {
  globals: GlobalStateSnapshot;
  heap: HeapSnapshot;
  scopeCount: number;
}

/** Returns a function that tells whether the state has changed since its last call, while the tests `running` ran. */
export function createWriteDetector(
  takeSnapshot: () => StateSnapshot,
  scopes: ScopeList,
  getFile: (running: number[]) => string | undefined,
  { baseBudgetMs, budgetFactor, maxWritersPerFile, minGapMs }: WriteDetectionLimits,
): (running: number[]) => boolean {
  // The runner initializes itself before the first test, so the first snapshot is taken then.
  let snapshot: StateSnapshot | undefined;
  let [spentMs, lastCheckMs] = [0, -Infinity];
  const runStartMs = platform.getTimeMs();
  const writerCounts = new Map<string | undefined, number>();
  return (running) => {
    const [startMs, file] = [platform.getTimeMs(), getFile(running)];
    const writerCount = writerCounts.get(file) ?? 0;
    const budgetMs = baseBudgetMs + budgetFactor * (startMs - runStartMs - spentMs);
    if (spentMs > budgetMs || writerCount >= maxWritersPerFile) return true;
    if (running.length === 0 && startMs - lastCheckMs < minGapMs) return false;
    // Only hooks run between tests. They are detected by the scopes that they add or the variables that they set.
    const hasChanged =
      snapshot === undefined ||
      snapshot.heap.hasChanged() ||
      snapshot.scopeCount !== scopes.list.length ||
      (running.length > 0 && snapshot.globals.hasChanged());
    if (hasChanged) snapshot = takeSnapshot();
    if (hasChanged && running.length > 0) writerCounts.set(file, writerCount + 1);
    spentMs += (lastCheckMs = platform.getTimeMs()) - startMs;
    return hasChanged;
  };
}
