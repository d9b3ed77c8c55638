// Creates and calls the TestRunner plugin of this process.
import { createPlugin } from '../../../plugins/index.js';
import type { Internal } from '../../core/patch.js';
import { describeError } from '../../core/errors.js';
import { setup } from '../../node/setup.js';
import { readPluginMutants } from '../../node/stryker-runtime.js';

/** Values of StrykerJS's `TestStatus`. */
export const [STATUS_FAILED, STATUS_SKIPPED] = [1, 2];

export const mutantEntries = readPluginMutants();
let runnerPromise: Promise<Internal> | undefined;

async function createRunner(): Promise<Internal> {
  const { options, projectDirectory } = setup;
  const files = [...mutantEntries.values()].map(({ mutant }) => [mutant.fileName, { mutate: true }]);
  const context = { dir: projectDirectory, options, fileDescriptions: Object.fromEntries(files) };
  const runner = await createPlugin<Internal>('TestRunner', options.testRunner!, context);
  await runner.init?.();
  return runner;
}

export const getRunner = (): Promise<Internal> => (runnerPromise ??= createRunner());
export const disposeRunner = async (): Promise<void> => (await runnerPromise)?.dispose?.();

export async function performDryRun(): Promise<Internal> {
  const files = [...new Set([...mutantEntries.values()].map((entry) => entry.sandboxFileName))];
  const { coverageAnalysis } = setup.options;
  const timeout = setup.pluginTimeoutMs;
  const testFiles = setup.selectedTestFiles ?? undefined;
  return (await getRunner()).dryRun({ timeout, disableBail: true, coverageAnalysis, files, testFiles });
}

export async function performMutantRun(options: object): Promise<Internal> {
  const runner = await getRunner();
  try {
    return await runner.mutantRun({ ...options, timeout: setup.pluginTimeoutMs });
  } catch (error) {
    // A plugin that loads the tests in its own process may throw if they fail to load.
    return { status: 'error', errorMessage: describeError(error) };
  }
}

export function getFailureReason({ status, failureMessage, errorMessage, reason }: Internal): string {
  return failureMessage ?? errorMessage ?? reason ?? `The run ended with the status "${status}".`;
}

export function listDryRunErrors(result: Internal): string[] {
  if (result.status !== 'complete') return [getFailureReason(result)];
  const failedTests: Internal[] = result.tests.filter((test: Internal) => test.status === STATUS_FAILED);
  return failedTests.map(({ name, failureMessage }) => `${name}\n${failureMessage}`);
}
