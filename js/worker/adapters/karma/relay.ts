// The worker process for Karma. It starts a browser in its own process group, and connects it to the engine.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { killProcessGroup } from '../../../platform.js';
import type { Internal } from '../../core/patch.js';
import { connectToEngine } from '../../node/ipc-client.js';

export interface RelayOptions {
  workerKey: string;
  command: string;
  args: string[];
  /** The one of `args` to which the WebSocket's address is appended. */
  pageUrl: string;
  karmaDirectory: string;
  captureTimeoutMs: number;
}

const MAX_OUTPUT_LENGTH = 2000;

const { workerKey, command, args, pageUrl, karmaDirectory, captureTimeoutMs }: RelayOptions = JSON.parse(
  process.argv[2],
);
const socketIoPath = createRequire(`${karmaDirectory}/`).resolve('socket.io');
const { Server } = createRequire(createRequire(socketIoPath).resolve('engine.io'))('ws');
const socketPath = `/${randomUUID()}`;
let browserOutput = '';

/** Also kills the browser. */
const exitWithReason = (reason: string): unknown =>
  process.stderr.write(`${reason}\n${browserOutput}`, killProcessGroup);

const server = new Server({ host: '127.0.0.1', port: 0, path: socketPath, maxPayload: 0 }, () => {
  const url = `${pageUrl}#ws://127.0.0.1:${server.address().port}${socketPath}`;
  const browserArgs = args.map((arg) => (arg === pageUrl ? url : arg));
  spawn(command, browserArgs, { stdio: ['ignore', 'ignore', 'pipe'] })
    .on('error', (error) => exitWithReason(`Cannot start ${command}: ${error.message}. Check CHROME_BIN.`))
    // A wrapper script may exit successfully and leave the browser running.
    .on('exit', (code, signal) => code !== 0 && exitWithReason(`The browser ${command} exited with ${code ?? signal}.`))
    .stderr.on('data', (chunk) => (browserOutput = (browserOutput + chunk).slice(-MAX_OUTPUT_LENGTH)));
});
const captureFailure = `The browser ${command} did not open the page within ${captureTimeoutMs} ms (captureTimeout).`;
const captureTimer = setTimeout(exitWithReason, captureTimeoutMs, captureFailure);

server.once('connection', (page: Internal) => {
  clearTimeout(captureTimer);
  const engine = connectToEngine({ workerKey, pid: process.pid }, (line) => page.send(line));
  page.on('message', (reply: Buffer) => engine.write(`${reply}\n`));
  for (const socket of [page, engine]) socket.on('close', () => exitWithReason('The connection to the page closed.'));
});
// Karma's process owns the other end of standard input.
process.stdin.resume().on('close', () => exitWithReason('Karma exited.'));
