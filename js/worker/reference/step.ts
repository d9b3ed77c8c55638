// Skips, changes or observes the current process, by its role in the reference command.
import { ChildProcess } from 'node:child_process';
import { isMainThread } from 'node:worker_threads';
import { patchMethod } from '../core/patch.js';
import { filterArguments, getForcedArguments, restartWithoutWatchAndCoverage } from './arguments.js';
import { classifyProgram, identifyProgram } from './program.js';
import { logRecord, removePreload, settings } from './settings.js';

const loadModules = (): typeof import('./modules.js') => require('./modules.js');
const loadRunners = (): typeof import('./runners.js') => require('./runners.js');
const loadTsJest = (): typeof import('./ts-jest.js') => require('./ts-jest.js');

/** The command of c8 or nyc runs without coverage, and its exit code is final, so that no threshold applies. */
function bypassCoverageTool(): void {
  const initialEnv = { ...process.env };
  patchMethod(ChildProcess.prototype, 'spawn', (spawn, child, [options]) => {
    // The next child is the watchdog of the first.
    Object.assign(ChildProcess.prototype, { spawn });
    const preloads: string[] = JSON.parse(process.env.NYC_CONFIG ?? '{}').require ?? [];
    const flags = [initialEnv.NODE_OPTIONS, ...preloads.map((name) => `--require ${JSON.stringify(name)}`)];
    const envPairs = Object.entries({ ...initialEnv, NODE_OPTIONS: flags.join(' ') }).map((entry) => entry.join('='));
    child.prependListener('exit', (code: number | null) => process.exit(code ?? 1));
    return spawn.call(child, { ...options, envPairs });
  });
}

/** The processes that tests start are not steps of the command, so none of them is skipped or changed. */
function enterTests(packageName: string): void {
  process.env.HOTMUT_TEST_PROGRAM = packageName;
  if (!settings.recordsModules && !packageName.includes('jest')) removePreload(process.env);
}

function prepareStep(): void {
  restartWithoutWatchAndCoverage();
  const program = identifyProgram();
  const role = classifyProgram(program);
  if (role === 'mutationTester') logRecord('mutationTesterStarted');
  if (role === 'check' || role === 'mutationTester') process.exit(0);
  if (role === 'coverageTool') bypassCoverageTool();
  // The compiler writes its output despite type errors, which are not test failures.
  if (role === 'typeScriptCompiler') process.on('exit', () => (process.exitCode = 0));
  if (role !== 'runner' && role !== 'packageManager') logRecord('otherStepStarted');
  if (settings.recordsModules && (role === 'other' || role === 'typeScriptCompiler')) loadModules().recordBuildInputs();
  const args = filterArguments(program);
  const reporterArgs =
    role === 'runner' && settings.mode !== 'run' ? loadRunners().observeRunner({ ...program, args }) : [];
  if (program.file) process.argv.splice(2, Infinity, ...args, ...getForcedArguments(program), ...reporterArgs);
  if (role === 'runner' || role === 'tests') enterTests(program.packageName);
}

if (settings !== null) {
  if (isMainThread && process.env.HOTMUT_TEST_PROGRAM === undefined) prepareStep();
  if (settings.recordsModules) loadModules().recordEvaluatedModules();
  if (settings.disablesTypeChecks && process.env.HOTMUT_TEST_PROGRAM?.includes('jest'))
    loadTsJest().disableTsJestDiagnostics(false);
}
