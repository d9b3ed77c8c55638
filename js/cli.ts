// The command line's entry point.
import { fstatSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { text as readText } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import type { Invocation } from './generated/api.js';
import { type ConfigSource, resolveOptions } from './host/config.js';
import { runJob, serializeHost } from './host/jobs.js';
import { native } from './native.js';

const TERMINATION_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGABRT'] as const;
const FORCED_EXIT_DELAY_MS = 1000;

export async function main(args: string[]): Promise<void> {
  reportStdoutErrors();
  const controller = new AbortController();
  try {
    await executeCommand(JSON.parse(native.parseArgs(args)), controller);
  } catch (error) {
    const { aborted, reason } = controller.signal;
    process.stderr.write(aborted ? 'Interrupted.\n' : `Error: ${error instanceof Error ? error.message : error}\n`);
    process.exitCode = aborted ? reason : 1;
    // A reporter plugin that did not receive its last event may still have an active timer.
    setTimeout(() => process.exit(), FORCED_EXIT_DELAY_MS).unref();
  }
}

async function executeCommand(invocation: Invocation, controller: AbortController): Promise<unknown> {
  if (invocation.command === 'print') return process.stdout.write(invocation.text);
  const directory = process.cwd();
  if (invocation.command === 'init') {
    const { format, isInteractive } = invocation;
    if (isInteractive && !isatty(0)) throw new Error('There is no terminal for prompts. Run "hotmut init --yes".');
    return process.stdout.write(
      native.createConfigFile(serializeHost(directory, true), JSON.stringify(format), isInteractive),
    );
  }
  const { overrides } = invocation;
  const configFile = invocation.configFile ?? undefined;
  const source: ConfigSource = { directory, configFile, overrides };
  if (invocation.command === 'job') {
    if (invocation.readsDiff) overrides.diff = await readDiffFromStdin();
    const config = await resolveOptions(directory, configFile, overrides);
    const signal = abortOnSignals(controller);
    const { exitCode } = await runJob(invocation.job, config, { directory, needsReport: false, signal });
    // Exit code 0 must not overwrite one that a reporter plugin has set.
    if (exitCode !== 0) process.exitCode = exitCode;
    return;
  }
  const signal = abortOnSignals(controller);
  if (invocation.command === 'mcp') return (await import('./servers/mcp.js')).serveMcp(source, signal);
  if (invocation.command === 'serve') {
    return (await import('./servers/editor/index.js')).serveEditors(invocation.channel, source, signal);
  }
  const { watchProject } = await import('./host/watch.js');
  // Each round is printed through its `output` events, so the yielded values are not needed.
  for await (const _ of watchProject(source, { signal }));
}

/** Makes the first failed write to standard output an error. The command continues, so it still writes its files. */
function reportStdoutErrors(): void {
  const { stdout, stderr } = process;
  // Node's stream for a file ignores a partial write, which a full disk causes. `writeFileSync` throws.
  if (fstatSync(stdout.fd).isFile()) {
    stdout._write = (chunk: Buffer, _, callback) => {
      try {
        writeFileSync(stdout.fd, chunk);
      } catch (error) {
        return callback(error as Error);
      }
      callback();
    };
  }
  for (const stream of [stdout, stderr]) stream.on('error', () => {});
  stdout.once('error', ({ code, message }: NodeJS.ErrnoException) => {
    // A reader such as `head` may close the pipe early.
    if (code === 'EPIPE') return;
    stderr.write(
      `Error: Cannot write to standard output (${message}). Check its destination and the free disk space.\n`,
    );
    process.exitCode ||= 1;
  });
}

function readDiffFromStdin(): Promise<string> {
  if (process.stdin.isTTY) throw new Error('--diff-from-stdin needs a pipe, as in "git diff | hotmut …".');
  return readText(process.stdin);
}

/** The abort reason is the exit code. A repeated signal has no listener, and so terminates the process immediately. */
function abortOnSignals(controller: AbortController): AbortSignal {
  for (const name of TERMINATION_SIGNALS) process.once(name, () => controller.abort(128 + constants.signals[name]));
  return controller.signal;
}
