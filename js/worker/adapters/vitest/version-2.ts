// Gives Vitest 2 the names and the behavior of Vitest 3 on which the adapter relies. Later versions are not changed.
import { type Internal, observeMethod, patchMethod } from '../../core/patch.js';

/** In 2.0 a specification is a tuple. 2.1 reads both the tuple's elements and the named fields. */
function createSpecification(project: Internal, moduleId: string, pool: string): Internal {
  return Object.assign([project, moduleId, { pool }], { project, moduleId, pool });
}

/** Returns `vitest`, the object of the main process. */
export function upgradeMainProcess(vitest: Internal): Internal {
  if (vitest.globTestSpecifications) return vitest;
  for (const project of new Set<Internal>([...vitest.projects, vitest.getCoreWorkspaceProject()])) {
    project.config.typecheck.enabled = false;
    Object.assign(project, {
      name: project.getName(),
      vite: project.server,
      workspaceProject: project,
      createSpecification: (moduleId: string, _: unknown, pool: string) => createSpecification(project, moduleId, pool),
      _teardownGlobalSetup: project.teardownGlobalSetup,
    });
  }
  return Object.assign(vitest, {
    vite: vitest.server,
    getRootProject: vitest.getCoreWorkspaceProject,
    runTestSpecifications: vitest.runFiles,
    async globTestSpecifications(filters: string[]) {
      const specifications: Internal[] = await vitest.globTestFiles(filters);
      return specifications.map(([project, moduleId]) => createSpecification(project, moduleId, project.config.pool));
    },
  });
}

export const isVersion2Deadline = (callback: unknown): boolean => String(callback).includes('makeTimeoutMsg');

/** Vitest 2 passes each test or hook to `Promise.race` with its timeout, and leaves the timer pending afterwards. */
function clearFinishedDeadlines(): void {
  const key = Object.getOwnPropertySymbols(globalThis).find(({ description }) => description === 'vitest:SAFE_TIMERS');
  const safeTimers = Reflect.get(globalThis, key!);
  let newDeadline: unknown;
  patchMethod(safeTimers, 'setTimeout', (setTimeout, self, args) => {
    const timer = setTimeout.apply(self, args);
    if (isVersion2Deadline(args[0])) newDeadline = timer;
    return timer;
  });
  patchMethod(Promise, 'race', (race, self, args) => {
    const [promise, deadline] = [race.apply(self, args), newDeadline];
    newDeadline = undefined;
    return deadline === undefined ? promise : promise.finally(() => safeTimers.clearTimeout(deadline));
  });
}

/** Makes a worker's `runner` able to run a collected test repeatedly. */
export function upgradeRunner(runner: Internal): void {
  if (!runner.snapshotClient.startCurrentRun) return;
  clearFinishedDeadlines();
  // The state counts each test's snapshots, so a second run would look for the next ones.
  observeMethod(runner, 'onBeforeRunFiles', () => (runner.snapshotClient.snapshotState = undefined));
  observeMethod(runner, 'onBeforeRunTask', (_, [test]) =>
    Object.assign(test, { pending: undefined, promises: undefined, onFailed: undefined, onFinished: undefined }),
  );
}
