// The settings that the engine writes for every process of a run.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import type { LogRecord, Setup } from '../../generated/protocol.js';

export const runDirectory: string = process.env.HOTMUT_RUN_DIR ?? '';
export const sandboxName: string = process.env.HOTMUT_SANDBOX ?? '';
export const setup: Setup = JSON.parse(fs.readFileSync(path.join(runDirectory, `${sandboxName}.json`), 'utf8'));

/** Rewrites the paths in `text` from the shared sandbox to the sandbox of this process. */
export const localizePaths = (text: string): string => text.replaceAll(setup.sharedSandboxName, sandboxName);

/** The inverse of `localizePaths`, for text that processes in other sandboxes read. */
export const normalizePaths = (text: string): string => text.replaceAll(sandboxName, setup.sharedSandboxName);

const { openSync, writeSync, closeSync } = fs;
const { stringify } = JSON;

/** Appends one line to `logFile` without buffering, because the process may be killed. */
export function appendRecord(logFile: string, record: LogRecord): void {
  const descriptor = openSync(logFile, 'a');
  writeSync(descriptor, `${normalizePaths(stringify(record))}\n`);
  closeSync(descriptor);
}

/** Resolves modules relative to the project's copy of the runner. */
export const runnerRequire: NodeJS.Require = createRequire(setup.runnerProgram ?? __filename);

export function isProjectFile(file: string): boolean {
  return (
    file.startsWith(setup.workspaceRoot) &&
    !file.includes(`${path.sep}node_modules${path.sep}`, setup.workspaceRoot.length - 1)
  );
}

export const isSelectedTestFile = (file: string): boolean => setup.selectedTestFiles?.includes(file) ?? true;

/** The test file filters, for a runner whose other arguments all start with `-`. */
export const getPositionalArguments = (): string[] => setup.args.filter((arg) => !arg.startsWith('-'));

/** The values of `--name=value` among the runner's arguments. */
export function getFlagValues(name: string): string[] {
  return setup.args.filter((arg) => arg.startsWith(`--${name}=`)).map((arg) => arg.slice(name.length + 3));
}

export const getFlagValue = (name: string): string | undefined => getFlagValues(name)[0];
