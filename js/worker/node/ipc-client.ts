// The connection to the engine, which carries one JSON message per line.
import type net from 'node:net';
import path from 'node:path';
import type { Handshake } from '../../generated/protocol.js';
import { connectToSocket } from '../../platform.js';
import { runDirectory } from './setup.js';

const { stringify } = JSON;

export function connectToEngine(handshake: Handshake, onLine?: (line: string) => void): net.Socket {
  const socket = connectToSocket(path.join(runDirectory, 's')).setEncoding('utf8');
  socket.on('error', () => {}).write(`${stringify(handshake)}\n`);
  let partialLine = '';
  return socket.on('data', (chunk: string) => {
    const lines = (partialLine + chunk).split('\n');
    partialLine = lines.pop() ?? '';
    for (const line of lines) onLine?.(line);
  });
}
