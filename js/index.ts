// The library's entry point.
import './node-version.js';
import path from 'node:path';
import type { Job, RunResult } from './generated/api.js';
import { type ResolvedConfig, resolveOptions } from './host/config.js';
import { type JobContext, runJob } from './host/jobs.js';
import { watchProject } from './host/watch.js';
import { native } from './native.js';
import type * as api from './types.js';

export type * from './sections.js';
export type * from './types.js';

/** Types the options of a config script. `PluginSettings` adds the options that plugins read. */
export function defineConfig<PluginSettings = unknown>(options: api.Options & NoInfer<PluginSettings>): typeof options {
  return options;
}

async function prepareJob(options: api.RunOptions): Promise<[ResolvedConfig, JobContext]> {
  const { cwd = '.', configFile, signal, onEvent, ...overrides } = options;
  const directory = path.resolve(cwd);
  return [await resolveOptions(directory, configFile, overrides), { directory, needsReport: true, signal, onEvent }];
}

async function runJobWithOptions(job: Job, options: api.RunOptions): Promise<RunResult> {
  return runJob(job, ...(await prepareJob(options)));
}

/** Mutation-tests a project. It does not block the event loop, exit the process or set the exit code. */
export function run(options: api.RunOptions = {}): Promise<api.RunResult> {
  return runJobWithOptions({ name: 'run' }, options);
}

/** Tests the project, and again after each file change, until the caller stops iterating. */
export function watch(options: api.RunOptions = {}): AsyncIterable<api.Round> {
  const { cwd = '.', configFile, signal, onEvent, ...overrides } = options;
  return watchProject({ directory: path.resolve(cwd), configFile, overrides }, { signal, onEvent });
}

/** Replaces the class of `@stryker-mutator/core`. Unlike `run`, it sets the process's exit code, as StrykerJS does. */
export class Stryker {
  readonly #options: api.RunOptions;

  constructor(options: api.RunOptions | (api.RunOptions & Record<string, unknown>) = {}) {
    this.#options = options;
  }

  async runMutationTest(): Promise<api.MutantResult[]> {
    const [config, context] = await prepareJob(this.#options);
    const result = await runJob({ name: 'run' }, config, context);
    if (result.exitCode !== 0) process.exitCode = result.exitCode;
    if (!result.report) return [];
    const { StrykerEventTranslator } = await import('./plugins/events.js');
    return new StrykerEventTranslator(context.directory, config.options, () => {}).listResults(result.report);
  }
}

/** Reports the stored verdicts without running tests. It writes nothing unless `style` or `reporters` is set. */
export function report({ style, sections, ...options }: api.ReportOptions = {}): Promise<api.RunResult> {
  return runJobWithOptions({ name: 'report', style: style ?? null, sections: sections ?? [] }, options);
}

/**
 * Explains why the mutants with this id, or at this `file:line`, are undetected. It runs their tests, unless `values`
 * is false and the stored verdict is valid.
 */
export async function explain(
  mutant: string | number,
  { values = true, ...options }: api.RunOptions & { values?: boolean } = {},
): Promise<{ mutants: api.Explanation[] }> {
  const job: Job = { name: 'explain', mutant: String(mutant), takesSamples: values, format: null };
  const { mutants = [] } = await runJobWithOptions(job, options);
  return { mutants };
}

/** Merges the JSON reports or the stores of shards, runs the reporters and applies the thresholds. */
export function merge(paths: string[], options: api.RunOptions = {}): Promise<api.RunResult> {
  return runJobWithOptions({ name: 'merge', paths }, options);
}

/** Finds the mutants of source texts. It accesses no file and runs no test. */
export async function instrument(
  files: api.SourceFile[],
  options: { excludedMutations?: string[] } = {},
): Promise<api.InstrumentResult> {
  const inputs = files.map(({ name, content, ranges }) => ({
    name,
    content,
    ranges: ranges && JSON.stringify(ranges),
  }));
  const [outputs, warnings]: [[string, string, api.Mutant[]][], string[]] = JSON.parse(
    await native.instrument(inputs, options.excludedMutations ?? []),
  );
  return {
    files: outputs.map(([name, content]) => ({ name, content })),
    mutants: outputs.flatMap(([fileName, , mutants]) => mutants.map((mutant) => Object.assign(mutant, { fileName }))),
    warnings,
  };
}
