// Runs share the project's sandbox and store, so the servers execute them one at a time, across all clients.
let lastRun: Promise<unknown> = Promise.resolve();

export const waitForQueuedRuns = (): Promise<unknown> => lastRun.catch(() => {});

export function enqueueRun<Result>(run: () => Promise<Result>): Promise<Result> {
  const result = waitForQueuedRuns().then(run);
  lastRun = result;
  return result;
}
