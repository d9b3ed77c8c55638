// The entry point of a checker process: `main.js <socket> <checker name>`. The first request opens the checker, and
// each later request calls the checker's method `request.type`.
import readline from 'node:readline';
import { connectToSocket } from '../platform.js';

const [socketPath, checkerName] = process.argv.slice(2);
const socket = connectToSocket(socketPath);
const send = (message: object): unknown => socket.write(`${JSON.stringify(message)}\n`);
let checker: Record<string, (request: object) => unknown>;

async function handleRequest(request: { type: string }): Promise<unknown> {
  if (request.type !== 'open') return checker[request.type](request);
  const { openChecker } = require(checkerName === 'typescript' ? './typescript.js' : './plugin.js');
  checker = await openChecker(request, (level: string, message: string) => send({ type: 'log', level, message }));
}

/** A plain `Error` is a message for the user. A subclass such as `TypeError` indicates a bug, so its stack is sent. */
function formatError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.name === 'Error' ? error.message : (error.stack ?? error.message);
}

send({ workerKey: 'checker', pid: process.pid });
readline.createInterface({ input: socket }).on('line', (line) => {
  handleRequest(JSON.parse(line)).then(
    (result) => send({ type: 'result', value: result ?? null }),
    (error: unknown) => send({ type: 'error', message: formatError(error) }),
  );
});
socket.on('close', () => process.exit());
