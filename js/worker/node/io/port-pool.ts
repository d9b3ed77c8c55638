// Makes `listen(0)` reuse the least recently used port of this process. Linux does not assign a port that a closed
// connection still occupies, so a suite with one server per test slows down with every run and then exhausts the ports.
import net from 'node:net';
import { type Internal, patchMethod } from '../../core/patch.js';

/** The number of servers between two uses of one port, which is about the distance that the kernel would keep. */
const POOL_SIZE = 1500;

export function reusePorts(): void {
  if (process.platform !== 'linux') return;
  const usedPorts: number[] = [];
  let [isInListenCall, isBindPatched] = [false, false];

  function bindFromPool(original: Internal, handle: Internal, [address, requestedPort, ...rest]: Internal[]): number {
    const bindPort = (port: number): number => original.call(handle, address, port, ...rest);
    if (!isInListenCall || requestedPort) return bindPort(requestedPort);
    const bound = { port: 0 };
    // libuv defers EADDRINUSE until `getsockname`, and allows binding the handle again.
    const isReused = usedPorts.length >= POOL_SIZE && !bindPort(usedPorts.shift()!) && !handle.getsockname(bound);
    const errorCode = isReused ? 0 : bindPort(0) || handle.getsockname(bound);
    if (errorCode === 0) usedPorts.push(bound.port);
    return errorCode;
  }

  patchMethod(net.Server.prototype, '_listen2', (listen, server, args) => {
    isInListenCall = true;
    try {
      return listen.apply(server, args);
    } finally {
      isInListenCall = false;
      if (!isBindPatched && server._handle?.bind6) {
        isBindPatched = true;
        for (const name of ['bind', 'bind6']) patchMethod(Object.getPrototypeOf(server._handle), name, bindFromPool);
      }
    }
  });
}
