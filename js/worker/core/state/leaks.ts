// Finds the test files that change state which other files can read. State reachable from only one file is private.
import type { TestInfo } from '../../../generated/protocol.js';
import type { Internal } from '../patch.js';
import { platform } from '../platform.js';
import type { GlobalStateSnapshot } from './global-state.js';
import { HeapSnapshot } from './heap-snapshot.js';
import type { Scope } from './scope-list.js';

/** The entry points to the project's state at one point in time. */
export interface StateRoots {
  globals: GlobalStateSnapshot;
  scopes: Scope[];
  /** Values that are reachable from every test file. */
  sharedRoots: unknown[];
  isExcluded(value: object): boolean;
}

interface StateSource {
  getStateRoots(): StateRoots;
  findDefiningFiles(functions: unknown[], files: string[]): string[];
}

/** A read-only scope with the entries that the weak collections among `objects` have for keys among `objects`. */
function exposeWeakEntries(objects: object[]): Scope {
  const { isWeakMap, isWeakSet } = platform.types;
  const collections = objects.filter((object) => isWeakMap(object) || isWeakSet(object));
  const readEntries = (collection: Internal): unknown[] =>
    objects.map((key) => (collection.get ?? collection.has).call(collection, key));
  return { read: () => collections.flatMap(readEntries), write() {} };
}

const listRecorded = (snapshots: HeapSnapshot[]): object[] => snapshots.flatMap(({ recorded }) => [...recorded]);

export class LeakDetector {
  #leakingFiles = new Set<string | undefined>();
  #globals!: GlobalStateSnapshot;
  #sharedState!: HeapSnapshot[];
  #privateState!: Map<string, HeapSnapshot>;
  #files: Set<string>;
  #startedFiles = new Set<string | undefined>();
  #lastTestByFile = new Map<string | undefined, number>();
  #currentFile?: string;
  #hasExternalEffect = false;

  constructor(
    private source: StateSource,
    private tests: TestInfo[],
    selected: number[],
    private hasMutant: boolean,
  ) {
    this.#files = new Set(tests.flatMap((test) => test.file ?? []));
    for (const test of selected) this.#lastTestByFile.set(tests[test].file, test);
    this.#takeSnapshots();
  }

  onTestStart(test: number): void {
    const { file } = this.tests[test];
    if (file === this.#currentFile) return;
    const isFirst = this.#startedFiles.size === 0;
    this.#startedFiles.add(file);
    // The hooks of either file may have run between them. Before the first test, the runner initializes itself, and
    // hooks cannot have executed the mutant.
    if (this.#hasLeaked(isFirst)) this.#recordLeak(this.#currentFile, isFirst && this.hasMutant ? undefined : file);
    else if (isFirst) this.#globals = this.source.getStateRoots().globals;
    this.#currentFile = file;
  }

  /** Call before the set of running tests changes. */
  onBoundary(running: number[], hasExternalEffect: boolean): void {
    this.#hasExternalEffect ||= hasExternalEffect;
    if (!running.includes(this.#lastTestByFile.get(this.#currentFile)!)) return;
    const laterState = [...this.#privateState].filter(([file]) => !this.#startedFiles.has(file));
    if (this.#hasLeaked(false) || laterState.some(([, snapshot]) => snapshot.hasChanged()))
      this.#recordLeak(this.#currentFile);
  }

  /** Returns the leaking files. A mutant's pending timer could fire in any later file, so then all files count. */
  finish(hasPendingTimers: boolean): string[] {
    if (this.#hasLeaked(true)) this.#leakingFiles.add(this.#currentFile);
    return [...(hasPendingTimers && this.hasMutant ? this.#files : this.#leakingFiles)].flatMap((file) => file || []);
  }

  /** During its own setup and teardown the runner changes listeners, so only properties are compared. */
  #hasLeaked(isInSetupOrTeardown: boolean): boolean {
    const haveGlobalsChanged = isInSetupOrTeardown ? this.#globals.havePropertiesChanged() : this.#globals.hasChanged();
    return this.#hasExternalEffect || haveGlobalsChanged || this.#sharedState.some((snapshot) => snapshot.hasChanged());
  }

  #recordLeak(...files: (string | undefined)[]): void {
    for (const file of files) this.#leakingFiles.add(file);
    this.#takeSnapshots();
  }

  /** Partitions the heap into shared state and each test file's private state. */
  #takeSnapshots(): void {
    const { globals, scopes, sharedRoots, isExcluded } = this.source.getStateRoots();
    const files = [...this.#files];
    const shared: HeapSnapshot[] = [];
    const isShared = (value: object): boolean =>
      shared.some(({ recorded }) => recorded.has(value)) || isExcluded(value);
    const getScopes = (testFile?: string): Scope[] =>
      scopes.filter(({ file }) => (this.#files.has(file!) ? file : undefined) === testFile);
    shared.push(new HeapSnapshot(getScopes(undefined), sharedRoots, isShared));
    const byFile = new Map(files.map((file) => [file, new HeapSnapshot(getScopes(file), [], isShared)]));
    const visited = new Set<object>();
    const inSeveralFiles = listRecorded([...byFile.values()]).filter(
      (value) => visited.has(value) || !visited.add(value),
    );
    shared.push(new HeapSnapshot([], inSeveralFiles, isShared));
    // A shared function gives other files access to the variables of the file that defines it.
    const functions = listRecorded(shared).filter((value) => typeof value === 'function');
    for (const file of this.source.findDefiningFiles(functions, files)) shared.push(byFile.get(file)!);
    shared.push(new HeapSnapshot([exposeWeakEntries(listRecorded(shared))], [], isShared));
    [this.#globals, this.#sharedState, this.#privateState, this.#hasExternalEffect] = [globals, shared, byFile, false];
  }
}
