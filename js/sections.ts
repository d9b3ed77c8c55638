// The data of `report`'s sections, as `src/report/sections/` produces it.
import type { Cause, Counts, Location, Status } from './generated/api.js';

export interface ListedMutant {
  id: string;
  file: string;
  location: Location;
  mutatorName: string;
  replacement: string;
  status: Status;
  /** Why it is undetected, if that was measured. */
  cause?: Cause;
}

/** `id` is the one in the report's `testFiles`. */
export interface ListedTest {
  id: string;
  file: string;
  name: string;
}

/** Replaces a `tc_` section while mutants have not run against all of their tests. `command` measures them. */
export interface Unmeasured {
  unmeasured: number;
  command: string;
}

export interface Sections {
  summary: { score: number | null; partial: boolean; counts: Counts };
  alive: (ListedMutant & { function: string | null })[];
  killed: (ListedMutant & { killedBy: string[] })[];
  /** `null` with no `since` or `diff`. A removed line has no `number`. */
  diff:
    | { file: string; lines: { sign: '+' | '-' | ' '; number?: number; text: string; mutants?: ListedMutant[] }[] }[]
    | null;
  tc_stat: Unmeasured | { tests: (ListedTest & Record<'kills' | 'uniqueKills' | 'reached', number>)[] };
  tc_killed_no_mutants: Unmeasured | { tests: ListedTest[]; undecided: (ListedTest & { missed: string[] })[] };
  tc_unique: Unmeasured | { tests: (ListedTest & { mutants: ListedMutant[] })[] };
  tc_full_overlap: Unmeasured | { groups: { tests: ListedTest[]; mutants: string[] }[] };
  tc_min_set:
    Unmeasured | { tests: (ListedTest & { addedKills: number })[]; alsoNeeded: (ListedTest & { mutant: string })[] };
  trend: { date: string; score: number | null; counts: Counts }[];
}
