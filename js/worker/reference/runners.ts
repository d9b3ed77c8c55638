// Reports how the reference command starts a test runner, and which tests that runner finds.
import { ChildProcess } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { parseArgs } from 'node:util';
import type { Invocation } from '../../generated/protocol.js';
import { patchMethod } from '../core/patch.js';
import { filterNodeFlags } from './arguments.js';
import type { Program } from './program.js';
import { getAddedVariables, logRecord, removePreload, settings } from './settings.js';

/** The flags that concern only the main process of `node --test`. */
const MAIN_PROCESS_FLAG = /^--test($|-(reporter|concurrency|shard|global-setup|rerun|random))/;
/** A program that formats a runner's output may fail if there is none. */
const EMPTY_TAP_OUTPUT = 'TAP version 13\nok 1\n\n1..1\n# tests 1\n# pass  1\n\n# ok\n';
const REPORTER = path.join(__dirname, 'reporter.js');

const skipsTests = settings.mode === 'probe';

function describeInvocation(program: Program): Invocation {
  return {
    package: program.packageName,
    version: program.version,
    program: program.file || null,
    args: program.args,
    nodeArgs: filterNodeFlags(MAIN_PROCESS_FLAG),
    env: getAddedVariables(removePreload({ ...process.env })),
    directory: process.cwd(),
  };
}

/** For a runner that starts one process for each test file, with the variable `marker`. */
function observeTestProcesses(marker: string, onProcess?: (nodeArgs: string[], env: NodeJS.ProcessEnv) => void): void {
  patchMethod(ChildProcess.prototype, 'spawn', (spawn, child, [options]) => {
    const env = Object.fromEntries(options.envPairs.map((pair: string) => pair.split(/(?<!^)=(.*)/s, 2)));
    if (!(marker in env)) return spawn.call(child, options);
    const isNode = options.file === process.execPath;
    logRecord({ testFile: isNode ? path.resolve(options.cwd ?? '', options.args.at(-1)) : options.file });
    onProcess?.(options.args.slice(1, -1), env);
    const trivialProcess = { file: process.execPath, args: [process.execPath, '--version'] };
    return spawn.call(child, { ...options, ...(skipsTests && trivialProcess) });
  });
}

function observeTapeFiles({ file }: Program): void {
  const [tapeRequire, loaderFile] = [createRequire(file), path.join(file, '../import-or-require.js')];
  if (!fs.existsSync(loaderFile)) return;
  tapeRequire(loaderFile);
  patchMethod(tapeRequire.cache[loaderFile], 'exports', (load, _, [testFile]) => {
    logRecord({ testFile });
    return skipsTests ? undefined : load(testFile);
  });
}

/** Returns the arguments that make Jest write its results. */
function observeJestResults(): string[] {
  const resultFile = `${settings.logFile}.${process.pid}.json`;
  process.on('exit', () => {
    if (!fs.existsSync(resultFile)) return;
    logRecord({ passedTests: JSON.parse(fs.readFileSync(resultFile, 'utf8')).numPassedTests });
    fs.rmSync(resultFile);
  });
  return ['--json', `--outputFile=${resultFile}`];
}

/** Returns whether the runner must start even in a probe, because only then does it find its test files. */
function observeTestFiles(program: Program, invocation: Invocation): boolean {
  switch (program.packageName) {
    case 'node':
      observeTestProcesses('NODE_TEST_CONTEXT');
      return true;
    case 'tap':
      observeTestProcesses('TAP_CHILD_ID', (nodeArgs, env) => {
        logRecord({ testProcess: { ...invocation, nodeArgs, env: getAddedVariables(removePreload(env)) } });
      });
      return true;
    case 'tape': {
      const options = { require: { type: 'string', short: 'r', multiple: true } } as const;
      const { values } = parseArgs({ args: program.args, options, strict: false });
      invocation.args = (values.require ?? []).map((name) => `--require=${name}`);
      observeTapeFiles(program);
      return true;
    }
    default:
      return false;
  }
}

/** Ends the process if it need not run. Otherwise returns the arguments that make the runner report its results. */
export function observeRunner(program: Program): string[] {
  const invocation = describeInvocation(program);
  const findsFiles = observeTestFiles(program, invocation);
  logRecord({ runnerStarted: invocation });
  // The runner's own listeners may still change the exit code.
  patchMethod(process, 'emit', (emit, self, args) => {
    const result = emit.apply(self, args);
    if (args[0] === 'exit' && skipsTests) process.exitCode = 0;
    if (args[0] === 'exit' && !process.exitCode) logRecord('runnerPassed');
    return result;
  });
  // Karma needs settings that only its adapter applies, such as a headless browser.
  if (!findsFiles && (skipsTests || ['karma', '@angular/cli'].includes(program.packageName))) process.exit(0);
  if (skipsTests && program.packageName === 'tape') process.stdout.write(EMPTY_TAP_OUTPUT);
  if (['mocha', 'jasmine'].includes(program.packageName)) return [`--reporter=${REPORTER}`];
  return ['jest', 'jest-cli', 'react-scripts'].includes(program.packageName) ? observeJestResults() : [];
}
