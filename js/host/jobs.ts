// Runs the addon's jobs from Node's event loop.
import path from 'node:path';
import type { Host, Job, Message, RunResult } from '../generated/api.js';
import { native, type StartTask, type WarmWorkerPool } from '../native.js';
import type { MessageListener } from '../plugins/events.js';
import type { Log } from '../plugins/logger.js';
import { toJson } from '../serialize.js';
import type { RunEvent } from '../types.js';
import type { ResolvedConfig } from './config.js';

type FinalMessage<Result> = { type: 'done'; result: Result } | { type: 'failed'; message: string };

export interface JobContext {
  directory: string;
  needsReport: boolean;
  signal?: AbortSignal;
  onEvent?: (event: RunEvent) => void;
  /** Replaces the reporter plugins. */
  listener?: MessageListener;
  warmPool?: WarmWorkerPool;
  /** `Targets` as JSON. */
  targets?: string;
}

export function serializeHost(directory: string, printsToStdout: boolean): string {
  const isTerminal = printsToStdout && process.stdout.isTTY === true;
  return JSON.stringify({
    dir: directory,
    node: process.execPath,
    nodeVersion: process.version,
    workerDir: path.join(__dirname, '../worker'),
    reportViewer: path.join(__dirname, '../mutation-test-elements.js'),
    isTerminal,
    supportsColor: isTerminal && process.stdout.hasColors(),
  } satisfies Host);
}

export async function runJob(job: Job, config: ResolvedConfig, context: JobContext): Promise<RunResult> {
  const { directory, signal, warmPool, targets } = context;
  signal?.throwIfAborted();
  // The standard output of these jobs may be piped to another program.
  const logStream = ['list', 'report', 'explain'].includes(job.name) ? process.stderr : process.stdout;
  const printEvent = (event: RunEvent): unknown =>
    event.type === 'output' && (event.isLog ? logStream : process.stdout).write(event.text);
  const onEvent = context.onEvent ?? printEvent;
  const host = serializeHost(directory, onEvent === printEvent);
  const { logLevel, fileLogLevel, allowConsoleColors } = config.options;
  const logInput = { options: JSON.stringify({ logLevel, fileLogLevel, allowConsoleColors }), host };
  const log: Log = (level, message) => {
    const text = native.logMessage(logInput, level, message);
    if (text !== null) onEvent({ type: 'output', text, isLog: true });
  };
  for (const warning of config.warnings) log('warn', warning);

  let { listener } = context;
  if (listener === undefined && config.hostedReporters.length > 0 && usesReporters(job, config)) {
    const { startReporters } = await import('../plugins/reporters.js');
    listener = await startReporters(config.hostedReporters, { dir: directory, options: config.options, log });
  }
  const input = { options: toJson(config.options), host, targets, emitsPlanEvents: listener !== undefined };
  const needsReport = context.needsReport || listener !== undefined;
  let upload: Extract<Message, { type: 'upload' }> | undefined;
  let result: RunResult | undefined;
  try {
    result = await runTask<RunResult>(
      (onJson) => native.startJob(JSON.stringify(job), input, needsReport, warmPool, onJson),
      signal,
      (message) => {
        listener?.handleMessage(message);
        if (message.type === 'upload') upload = message;
        else if (message.type !== 'baseline' && message.type !== 'forecast') onEvent(message);
      },
    );
  } finally {
    await listener?.close(result?.report ?? null);
  }
  if (upload) await (await import('./dashboard.js')).uploadReport(upload.url, upload.body, log, signal);
  return result;
}

/** `report`, and a run with the `mutant` option, use reporters only if the caller has overridden `reporters`. */
function usesReporters({ name }: Job, { options }: ResolvedConfig): boolean {
  if (name === 'list' || name === 'explain') return false;
  return (name !== 'report' && options.mutant === null) || options.overridden?.reporters !== undefined;
}

/** Starts a task on an addon thread, passes its messages to `onMessage`, and resolves with its result. */
export function runTask<Result>(
  startTask: StartTask,
  signal: AbortSignal | undefined,
  onMessage: (message: Message) => void,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    let listenerError: unknown;
    const cancel = (): void => task.cancel();
    const task = startTask((json) => {
      const message: Message | FinalMessage<Result> = JSON.parse(json);
      if (message.type === 'done' || message.type === 'failed') {
        signal?.removeEventListener('abort', cancel);
        if (listenerError !== undefined || signal?.aborted) reject(listenerError ?? signal?.reason);
        else if (message.type === 'done') resolve(message.result);
        else reject(new Error(message.message));
        return;
      }
      try {
        onMessage(message);
      } catch (error) {
        // An exception that leaves this callback is uncaught, and terminates the caller's process.
        listenerError ??= error;
        cancel();
      }
    });
    signal?.addEventListener('abort', cancel);
  });
}
