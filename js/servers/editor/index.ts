// `hotmut serve`: the stdio and socket channels for editors.
import { once } from 'node:events';
import net from 'node:net';
import { addAbortSignal, type Readable } from 'node:stream';
import type { Channel } from '../../generated/api.js';
import type { ConfigSource } from '../../host/config.js';
import { printWarning, reserveStdout } from '../../stdio.js';
import { createMethods, stopWarmWorkers } from './methods.js';
import { serveJsonRpc } from './rpc.js';

/** Serves until standard input ends or `stopSignal` aborts. Clients wait for StrykerJS's exact start-up messages. */
export async function serveEditors(channel: Channel, source: ConfigSource, stopSignal: AbortSignal): Promise<void> {
  const serveClient = (input: Readable, write: (text: string) => void): Promise<void> => {
    const disconnection = new AbortController();
    const methods = createMethods(source, disconnection.signal);
    return serveJsonRpc(addAbortSignal(stopSignal, input), write, methods).finally(() => disconnection.abort());
  };
  if (channel.name === 'stdio') {
    const write = reserveStdout();
    process.stderr.write('Stryker server started on stdio channel\n');
    return serveClient(process.stdin, write).finally(stopWarmWorkers);
  }
  const server = net.createServer((socket) => {
    socket.on('error', () => {});
    serveClient(socket, (text) => socket.write(text)).catch(
      (error: Error) => stopSignal.aborted || printWarning(error.message),
    );
  });
  const { address } = channel;
  server.listen({ port: channel.port, host: address, signal: stopSignal });
  await once(server, 'listening').catch((cause: Error) => {
    throw new Error(`Cannot listen on ${address}:${channel.port}. Check --port and --address. ${cause.message}`);
  });
  const { port } = server.address() as net.AddressInfo;
  if (channel.printsPort) process.stdout.write(`${JSON.stringify({ port })}\n`);
  else process.stderr.write(`Stryker server listening on ${address}:${port}\n`);
  await once(server, 'close');
  await stopWarmWorkers();
  stopSignal.throwIfAborted();
}
