// The library's public types. Those of the data that the addon sends are generated from Rust.
import type * as generated from './generated/api.js';
import type { Options } from './generated/options.js';
import type { Sections } from './sections.js';

export type {
  Cause,
  Counts,
  Explanation,
  Lane,
  Location,
  Mutant,
  MutantSummary as Glance,
  PlacedTest,
  Progress,
  Report,
  Status,
  Style,
  Timings,
} from './generated/api.js';
export type { Options };
export type LogLevel = NonNullable<Options['logLevel']>;

/** The options of a run, with every default filled in. */
export interface ResolvedOptions extends Required<Options> {
  /** The top-level settings that are not options of hotmut. */
  pluginOptions?: Record<string, unknown>;
  /** The config file's own values of the options that the caller has set. */
  overridden?: Record<string, unknown>;
}

export interface RunOptions extends Options {
  /** The project's directory. Default: the current one. */
  cwd?: string;
  /** The config file, which the other options override. Default: the first one found in `cwd`. */
  configFile?: string;
  /** Aborting terminates every test process, and then rejects the run with the signal's reason. */
  signal?: AbortSignal;
  /** With this set, nothing is printed: the text arrives as `output` events. */
  onEvent?: (event: RunEvent) => void;
}

export interface ReportOptions extends RunOptions {
  style?: generated.Style;
  /** Their data is in `summary.sections`. */
  sections?: (keyof Sections)[];
}

/** A result in StrykerJS's format: `fileName` is absolute, and `coveredBy` and `killedBy` name the tests. */
export interface MutantResult extends generated.Mutant {
  fileName: string;
}

export interface Summary extends generated.Summary {
  /** The sections that were requested from `report`. */
  sections?: Partial<Sections>;
}

export interface RunResult extends Omit<generated.RunResult, 'mutants'> {
  summary: Summary | null;
}

export interface Round extends generated.WatchRound {
  summary: Summary | null;
}

/**
 * `isLog` distinguishes hotmut's own messages from a reporter's output. A mutant is emitted again if its first verdict
 * is invalidated.
 */
export type RunEvent = Extract<generated.Message, { type: 'output' | 'plan' | 'mutant' }>;

export interface SourceFile {
  /** Its extension selects the grammar. */
  name: string;
  content: string;
  /** Only nodes within one of these locations are mutated. */
  ranges?: generated.Location[];
}

export interface InstrumentResult {
  /** Each file with all of its mutants behind switches, which are inactive. */
  files: { name: string; content: string }[];
  mutants: (generated.Mutant & { fileName: string })[];
  warnings: string[];
}
