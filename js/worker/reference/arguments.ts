// Changes a program's arguments so that it ends after one run, and measures no coverage.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import type { Program } from './program.js';

const WATCH_FLAG = /^--watch(All)?(=true)?$/;
/** In other programs, `-w` sets a worker count or a workspace. */
const PACKAGES_WITH_SHORT_WATCH_FLAG = ['ava', 'mocha', 'tap', 'typescript', 'vitest'];
const JEST_ARGS = ['--coverage=false', '--collectCoverage=false', '--watchAll=false'];
const VITEST_REPORTER = path.join(__dirname, '../adapters/vitest/reporter.mjs');
const FORCED_ARGS: Record<string, string[]> = {
  '@angular/cli': ['--watch=false'],
  jest: JEST_ARGS,
  'jest-cli': JEST_ARGS,
  karma: ['--single-run'],
  'react-scripts': JEST_ARGS,
  vitest: [
    '--run',
    '--coverage.enabled=false',
    '--typecheck.enabled=false',
    '--reporter=dot',
    `--reporter=${VITEST_REPORTER}`,
  ],
};
/** Vitest's parser rejects an option that is both a boolean and an object. */
const OVERRIDDEN_VITEST_FLAG = /^--(no-)?(coverage|typecheck|ui)(\.enabled)?(=(true|false))?$/;

/** The arguments of `program` without those that would keep it running, or that `FORCED_ARGS` replace. */
export function filterArguments({ packageName, args }: Program): string[] {
  const hasShortFlag = PACKAGES_WITH_SHORT_WATCH_FLAG.includes(packageName);
  const kept = args.filter((arg) => !WATCH_FLAG.test(arg) && !(hasShortFlag && arg === '-w'));
  // nyc would instrument every file before it starts its command.
  if (packageName === 'nyc') return ['--instrument=false', ...kept];
  if (packageName !== 'vitest') return kept;
  const isWatchCommand = (arg: string, index: number): boolean => index === 0 && ['watch', 'dev'].includes(arg);
  return kept.filter((arg) => !OVERRIDDEN_VITEST_FLAG.test(arg)).filter((arg, index) => !isWatchCommand(arg, index));
}

export function getForcedArguments({ packageName, version, args }: Program): string[] {
  // Later versions take the setting from a variable.
  if (packageName === 'tap' && Number.parseInt(version ?? '') < 18) return ['--no-check-coverage', '--no-coverage'];
  return packageName === '@angular/cli' && args[0] !== 'test' ? [] : (FORCED_ARGS[packageName] ?? []);
}

/** Omits the flags that match `pattern`. In `execArgv`, a word without a dash is the value of the flag before it. */
export function filterNodeFlags(pattern: RegExp): string[] {
  let isOmitted = false;
  return process.execArgv.filter((arg) => !(isOmitted = arg.startsWith('-') ? pattern.test(arg) : isOmitted));
}

/** Node's own flags cannot be changed after its start, so the process is repeated without them. */
export function restartWithoutWatchAndCoverage(): void {
  const flags = filterNodeFlags(/^--(watch|(experimental-)?test-coverage)/);
  // Node passes some of these flags to the process of each test file, where they have no effect.
  if (flags.length === process.execArgv.length || process.env.NODE_TEST_CONTEXT) return;
  process.exit(spawnSync(process.execPath, [...flags, ...process.argv.slice(1)], { stdio: 'inherit' }).status ?? 1);
}
