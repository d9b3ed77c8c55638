// The adapter for a StrykerJS TestRunner plugin. All tests are one test group, and every run reloads the environment.
import fs from 'node:fs';
import path from 'node:path';
import type { Observations, ReportedFailure, TestInfo, TestRunRequest, Trace } from '../../../generated/protocol.js';
import { getTempVariables } from '../../../platform.js';
import type { Internal } from '../../core/patch.js';
import type { SwitchCounts } from '../../core/runtime/mutant-runtime.js';
import { EMPTY_RUN_SUMMARY, type LoadReply, type RequestHandler, type RunReply } from '../../core/session.js';
import { describeError, UnsupportedError } from '../../core/errors.js';
import type { Adapter } from '../../node/adapter.js';
import { recordInput } from '../../node/io/inputs.js';
import { localizePaths, normalizePaths, runDirectory, setup } from '../../node/setup.js';
import { CONTROL_ID, HITS_LOG, getStrykerNamespace, INJECT_FAILURE_ID } from '../../node/stryker-runtime.js';
import { createSingleGroup, UNSUPPORTED_TEST_METHODS } from '../common.js';
import * as plugin from './plugin-runner.js';

/** A plugin expects one dry run in total, so the other workers read its result from this file. */
const DRY_RUN_FILE = path.join(runDirectory, 'plugin-dry-run.json');

function createFailure(message: string, testIndex?: number): ReportedFailure {
  return { test: testIndex, message: describeError(message), canBeTimeout: false };
}

/** The runtime under a plugin reports its other observations through the log. */
function createObservations(failures: ReportedFailure[], needsRestart: boolean): Observations {
  const logged = { exceedsIterationLimit: false, isCovered: false, enteredFunctions: {}, readFiles: [] };
  return { ...logged, failures, needsRestart, recordedValues: [], memoryBytes: 0 };
}

function createLoadReply(tests: TestInfo[], failures: ReportedFailure[] = []): LoadReply {
  const observations = createObservations(failures, failures.length > 0);
  return { summary: { tests, scopeCount: 0, isRestoreComplete: false }, observations };
}

/** Converts the coverage of a dry run that took `elapsedMs`. */
function createTraces({ tests, mutantCoverage }: Internal, elapsedMs: number): Trace[] {
  const coveredSwitches = new Set<string>();
  const convertHits = (countsById: Record<string, number> = {}): SwitchCounts => {
    const hits: SwitchCounts = {};
    for (const entry of Object.keys(countsById).flatMap((id) => plugin.mutantEntries.get(id) ?? [])) {
      (hits[entry.fileKey] ??= []).push([entry.switchIndex, 1]);
      coveredSwitches.add(`${entry.fileKey} ${entry.switchIndex}`);
    }
    return hits;
  };
  // If startup takes longer than all tests together, running a subset of them first saves no time.
  const hasExternalState =
    2 * tests.reduce((sum: number, test: Internal) => sum + (test.timeSpentMs || 0), 0) < elapsedMs;
  const base = { isLoading: false, durationMs: 0, writesState: true, usesSharedResource: false, bindsPort: false };
  const traces: Trace[] = tests.map(({ id, timeSpentMs }: Internal, test: number): Trace => {
    const hits = convertHits(mutantCoverage?.perTest[id]);
    return { ...base, test, hasExternalState, durationMs: timeSpentMs || 0, hits };
  });
  traces.push({ ...base, hasExternalState: false, hits: convertHits(mutantCoverage?.static) });
  // The plugin's coverage omits some code, such as that in the child processes of tests.
  const unreportedHits: SwitchCounts = {};
  for (const line of fs.readFileSync(HITS_LOG, 'utf8').split('\n').filter(Boolean)) {
    const [fileKey, switchIndex] = JSON.parse(line).switchHit;
    if (!coveredSwitches.has(`${fileKey} ${switchIndex}`)) (unreportedHits[fileKey] ??= []).push([switchIndex, 1]);
  }
  return [...traces, { ...base, hasExternalState: true, hits: unreportedHits }];
}

class PluginSession implements RequestHandler {
  #dryRun?: { testIds: string[]; tests: TestInfo[]; traces: Trace[] };
  /** Whether `load` has performed the dry run, whose result is then the reply to the next `run`. */
  #hasUnreportedDryRun = false;

  async load(): Promise<LoadReply> {
    if (fs.existsSync(DRY_RUN_FILE))
      return createLoadReply((this.#dryRun ??= JSON.parse(localizePaths(fs.readFileSync(DRY_RUN_FILE, 'utf8')))).tests);
    await plugin.getRunner();
    fs.writeFileSync(HITS_LOG, '');
    const startTime = performance.now();
    const result = await plugin.performDryRun();
    const failures = plugin.listDryRunErrors(result).map((message) => createFailure(message));
    if (failures.length > 0) return createLoadReply([], failures);
    const traces = createTraces(result, performance.now() - startTime);
    if (result.tests.length > 0 && !traces.some(({ hits }) => Object.keys(hits).length > 0))
      throw new UnsupportedError("the plugin's dry run recorded no coverage of instrumented code");
    const tests = result.tests.map(({ name = '', fileName, status }: Internal): TestInfo => {
      return { name, file: fileName && path.resolve(fileName), skipped: status === plugin.STATUS_SKIPPED };
    });
    this.#dryRun = { testIds: result.tests.map((test: Internal) => test.id), tests, traces };
    fs.writeFileSync(DRY_RUN_FILE, normalizePaths(JSON.stringify(this.#dryRun)));
    this.#hasUnreportedDryRun = true;
    return createLoadReply(tests);
  }

  async run(request: TestRunRequest): Promise<RunReply> {
    const { tests, traces } = this.#dryRun!;
    const { testCount, failures = [] } = this.#hasUnreportedDryRun
      ? { testCount: tests.filter((test) => !test.skipped).length }
      : await this.#runMutant(request);
    this.#hasUnreportedDryRun = false;
    // A plugin that cannot reload its environment needs a new process for each run.
    const { reloadEnvironment } = await (await plugin.getRunner()).capabilities();
    const observations = createObservations(failures, !reloadEnvironment);
    if (request.isTraced) observations.coverage = { traces, loopIterations: {}, loadedFileKeys: [] };
    return { summary: { ...EMPTY_RUN_SUMMARY, testCount }, observations };
  }

  async unload(): Promise<void> {}

  async #runMutant(request: TestRunRequest): Promise<{ testCount: number; failures?: ReportedFailure[] }> {
    const { testIds, tests } = this.#dryRun!;
    const id = request.injectsFailure ? INJECT_FAILURE_ID : String(request.mutant?.id ?? CONTROL_ID);
    const entry = plugin.mutantEntries.get(id) ?? plugin.mutantEntries.values().next().value!;
    const isFiltered = request.tests !== null || request.flakyTests.length > 0 || setup.selectedTestFiles !== null;
    const isEnabled = (index: number): boolean => !request.flakyTests.includes(index) && !tests[index].skipped;
    const selectedIds = (request.tests ?? [...testIds.keys()]).filter(isEnabled).map((index) => testIds[index]);
    getStrykerNamespace().activeMutant = process.env.__STRYKER_ACTIVE_MUTANT__ = id;
    const result = await plugin.performMutantRun({
      activeMutant: { ...entry.mutant, id },
      sandboxFileName: entry.sandboxFileName,
      testFilter: isFiltered ? selectedIds : undefined,
      mutantActivation: 'static',
      reloadEnvironment: true,
      disableBail: !request.bail,
    });
    if (result.status === 'survived') return { testCount: result.nrOfTests ?? 0 };
    const killedBy: string[] = result.killedBy ?? [];
    const indexes = killedBy.map((testId) => testIds.indexOf(testId)).filter((index) => index >= 0);
    const reason = plugin.getFailureReason(result);
    const failures = (indexes.length > 0 ? indexes : [undefined]).map((index) => createFailure(reason, index));
    // The plugin itself may have caused an error. A test count above 0 makes the engine repeat the run to confirm it.
    return { testCount: result.nrOfTests || 1, failures };
  }
}

export function createAdapter(): Adapter {
  return {
    async discover() {
      recordInput('tree');
      return { groups: createSingleGroup([]) };
    },
    createSession,
    finish: plugin.disposeRunner,
    ...UNSUPPORTED_TEST_METHODS,
  };
}

function createSession(logFile: string): RequestHandler {
  // Plugins pass files between workers through the temporary directory.
  const temporaryDirectory = path.join(runDirectory, 'plugin');
  fs.mkdirSync(temporaryDirectory, { recursive: true });
  Object.assign(process.env, { HOTMUT_PLUGIN_LOG: logFile }, getTempVariables(temporaryDirectory));
  // StrykerJS's workers do not exit on an unhandled rejection, and plugins rely on that.
  process.on('unhandledRejection', () => {});
  return new PluginSession();
}

export async function runPlain(): Promise<void> {
  const errors = plugin.listDryRunErrors(await plugin.performDryRun());
  await plugin.disposeRunner();
  process.stderr.write(errors.join('\n'), () => process.exit(errors.length > 0 ? 1 : 0));
}
