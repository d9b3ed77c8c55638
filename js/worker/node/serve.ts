// The request loop of a Node worker.
import path from 'node:path';
import type { Request, WorkerMessage } from '../../generated/protocol.js';
import { native } from '../../native.js';
import { getTempVariables } from '../../platform.js';
import { platform } from '../core/platform.js';
import { dispatchRequest, type RequestHandler, type SendMessage } from '../core/session.js';
import { UnsupportedError } from '../core/errors.js';
import type { Adapter } from './adapter.js';
import { setWriterId } from './io/write-guard.js';
import { connectToEngine } from './ipc-client.js';
import { NodeSession } from './session.js';
import { runDirectory } from './setup.js';

const { parse, stringify } = JSON;
const { kill, pid } = process;
const { rss } = process.memoryUsage;
/** Reading the resident set size costs as much as a fast test. */
const MEMORY_SAMPLE_INTERVAL_MS = 50;

async function discoverGroups(adapter: Adapter): Promise<WorkerMessage> {
  try {
    return { discovered: { groups: [], role: 'worker', env: {}, nodeArgs: [], ...(await adapter.discover?.()) } };
  } catch (error) {
    if (error instanceof UnsupportedError) return { unsupported: error.message };
    return { error: (error as Error)?.stack ?? String(error) };
  }
}

/** Handles the engine's requests, and kills the process when the connection closes. */
export function serveRequests(adapter: Adapter, workerKey: string): void {
  const socket = connectToEngine({ workerKey, pid }, (line) => void handleRequest(parse(line)));
  const send: SendMessage = (message) => socket.write(`${stringify(message)}\n`);
  let session: RequestHandler;
  let [memoryBytes, memorySampledMs] = [0, -Infinity];

  async function handleRequest(request: Request): Promise<unknown> {
    switch (request.op) {
      case 'prepare':
        return (adapter.prepare?.() ?? Promise.resolve()).then(
          () => send('done'),
          (error) => send({ error: String(error) }),
        );
      case 'discover':
        return send(await discoverGroups(adapter));
      case 'spawn': {
        const reason = await adapter.spawn!(request.group, request.workerKey);
        return connectToEngine({ workerKey: request.workerKey, pid, workerExit: { spawnId: request.spawnId, reason } });
      }
      case 'finish':
        await adapter.finish?.().catch(() => {});
        return send('done');
      case 'restrict':
        return native.restrictProcess(request.directories);
      case 'start': {
        const { slotIndex: index, tempDirectory, writerId, limits } = request;
        process.env.STRYKER_MUTATOR_WORKER ??= String(index);
        const workerIds = { HOTMUT_WORKER: index, HOTMUT_WORKER_ID: index + 1 };
        Object.assign(process.env, workerIds, getTempVariables(tempDirectory));
        setWriterId(writerId);
        const logFile = path.join(runDirectory, `${index}.log`);
        return (session = adapter.createSession?.(logFile) ?? new NodeSession(adapter, logFile, send, limits));
      }
    }
    // Stall detection requires that only the tests keep the event loop alive while they run.
    socket.unref();
    const reply = await dispatchRequest(session, request);
    socket.ref();
    const timeMs = platform.getTimeMs();
    if (timeMs - memorySampledMs > MEMORY_SAMPLE_INTERVAL_MS) [memoryBytes, memorySampledMs] = [rss(), timeMs];
    if (typeof reply === 'string') return send(reply);
    if ('loaded' in reply) reply.loaded.observations.memoryBytes = memoryBytes;
    if ('ran' in reply) reply.ran.observations.memoryBytes = memoryBytes;
    return send(reply);
  }

  // The engine waits only briefly for the handshake, which is sent on connection, and a warm-up blocks the event loop.
  socket.once('connect', () => adapter.warmUp?.());
  socket.on('close', () => kill(pid, 'SIGKILL'));
}
