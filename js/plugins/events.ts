// Translates a job's messages into the events of StrykerJS's `Reporter`. Each mutant lists the names of its covering
// tests. In JavaScript those are shared strings, whereas the addon would have to send gigabytes of JSON.
import path from 'node:path';
import type { Message, TestRun } from '../generated/api.js';
import type { Location, Mutant, MutantResult, Report, ResolvedOptions, Status } from '../types.js';

export const EVENT_NAMES = [
  'onDryRunCompleted',
  'onMutationTestingPlanReady',
  'onMutantTested',
  'onMutationTestReportReady',
] as const;

type EventName = (typeof EVENT_NAMES)[number];
export type Reporter = Partial<Record<EventName | 'wrapUp', (...args: any[]) => unknown>>;
/** `createEvent` is called only if the event has a listener. */
type Emit = (name: EventName, createEvent: () => unknown) => void;

/** Receives every message of a job. */
export interface MessageListener {
  handleMessage(message: Message): void;
  /** Called at the end of every job. `report` is `null` if the job failed or produced none. */
  close(report: Report | null): unknown;
}

/** The values of StrykerJS's `TestStatus`. */
const TEST_STATUS = { success: 0, skipped: 2 };

export class StrykerEventTranslator implements MessageListener {
  #tests?: (TestRun & { id: string })[];
  #timing = { net: 0, overhead: 0 };
  /** By id. Only these have coverage data. */
  #plannedMutants?: Map<string, Mutant>;
  readonly #emittedStatuses = new Map<string, Status>();

  constructor(
    private readonly directory: string,
    private readonly options: ResolvedOptions,
    private readonly emit: Emit,
  ) {}

  handleMessage(message: Message): void {
    if (message.type === 'baseline') this.#emitDryRun(message.tests, message.wallMs);
    if (message.type === 'forecast') this.#emitPlan(message.report);
    if (message.type === 'mutant' && this.#plannedMutants) {
      const { coveredBy, static: isStatic } = this.#plannedMutants.get(message.mutant.id) ?? {};
      this.#emitResult(message.file, { coveredBy, static: isStatic, ...message.mutant });
    }
  }

  /** `merge` and `report` run no tests, so all of their events are emitted here. */
  close(report: Report | null): void {
    if (report === null) return;
    if (!this.#plannedMutants) this.#emitPlan(report);
    for (const [file, mutant] of listMutants(report)) this.#emitResult(file, mutant);
    this.emit('onMutationTestReportReady', () => report);
  }

  /** Returns the mutants of a finished report in StrykerJS's format. */
  listResults(report: Report): MutantResult[] {
    this.#ensureDryRun(report);
    return listMutants(report).map(([file, mutant]) => this.#createResult(file, mutant));
  }

  #emitDryRun(testRuns: TestRun[], wallMs: number): void {
    const hasFileInId = this.options.testRunner?.toLowerCase() === 'vitest';
    const tests = testRuns.map((test) => ({ ...test, id: hasFileInId ? `${test.file}#${test.name}` : test.name }));
    const net = tests.reduce((sum, test) => sum + test.ms, 0);
    this.#tests = tests;
    this.#timing = { net, overhead: Math.max(0, wallMs - net) };
    const createTestResult = ({ id, name, file, isSkipped, ms }: (typeof tests)[number]): object => ({
      id,
      name,
      status: isSkipped ? TEST_STATUS.skipped : TEST_STATUS.success,
      timeSpentMs: ms,
      fileName: file ? path.resolve(this.directory, file) : undefined,
    });
    this.emit('onDryRunCompleted', () => ({
      result: { status: 'complete', tests: tests.map(createTestResult) },
      timing: this.#timing,
      capabilities: { reloadEnvironment: true },
    }));
  }

  /** If no test had to run, the dry run event is created from the stored baseline in the report. */
  #ensureDryRun({ testFiles }: Report): void {
    if (this.#tests) return;
    const testRuns: TestRun[] = [];
    for (const [file, { tests }] of Object.entries(testFiles)) {
      for (const { id, name } of tests) testRuns[Number(id)] = { name, file, isSkipped: false, ms: 0 };
    }
    this.#emitDryRun(testRuns, 0);
  }

  #emitPlan(report: Report): void {
    this.#ensureDryRun(report);
    const mutants = listMutants(report);
    this.#plannedMutants = new Map(mutants.map(([, mutant]) => [mutant.id, mutant]));
    this.emit('onMutationTestingPlanReady', () => ({ mutantPlans: mutants.map((pair) => this.#createPlan(...pair)) }));
    for (const [file, mutant] of mutants) this.#emitResult(file, mutant);
  }

  #createPlan(file: string, mutant: Mutant): object {
    const result = { ...this.#createResult(file, mutant), location: toZeroBased(mutant.location) };
    if (mutant.status !== 'Pending') return { plan: 'EarlyResult', mutant: result };
    const { timeoutFactor, timeoutMS, disableBail } = this.options;
    const coveringTests = mutant.static ? undefined : mutant.coveredBy;
    const netTime = coveringTests?.reduce((sum, id) => sum + this.#tests![Number(id)].ms, 0) ?? this.#timing.net;
    const activeMutant = { ...result, status: undefined };
    const runOptions = {
      activeMutant,
      timeout: timeoutFactor * netTime + timeoutMS + this.#timing.overhead,
      disableBail,
      testFilter: coveringTests && result.coveredBy,
      sandboxFileName: result.fileName,
      mutantActivation: coveringTests ? 'runtime' : 'static',
      reloadEnvironment: !coveringTests,
    };
    return { plan: 'Run', mutant: activeMutant, runOptions, netTime };
  }

  /** A mutant is emitted again only if its verdict was invalidated and the new status differs. */
  #emitResult(file: string, mutant: Mutant): void {
    if (mutant.status === (this.#emittedStatuses.get(mutant.id) ?? 'Pending')) return;
    this.#emittedStatuses.set(mutant.id, mutant.status);
    this.emit('onMutantTested', () => this.#createResult(file, mutant));
  }

  #createResult(file: string, mutant: Mutant): MutantResult {
    const result: MutantResult = { ...mutant, fileName: path.resolve(this.directory, file) };
    for (const field of ['coveredBy', 'killedBy'] as const) {
      result[field] &&= result[field].map((id) => this.#tests![Number(id)].id);
    }
    return result;
  }
}

function listMutants({ files }: Report): [file: string, mutant: Mutant][] {
  return Object.entries(files).flatMap(([file, { mutants }]) =>
    mutants.map((mutant): [string, Mutant] => [file, mutant]),
  );
}

function toZeroBased(location: Location): Location {
  const [start, end] = [location.start, location.end].map(({ line, column }) => ({
    line: line - 1,
    column: column - 1,
  }));
  return { start, end };
}
