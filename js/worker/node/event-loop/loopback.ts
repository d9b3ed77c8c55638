// Tracks connections with both ends in this process. While no data is in transit, they cannot cause an event.
import net from 'node:net';
import { type Internal, observeMethod } from '../../core/patch.js';

export type Endpoint = net.Socket | net.Server;

export class LoopbackTracker {
  /** Sockets whose peer is not known yet, by client port and server port. */
  readonly unpaired = new Map<string, net.Socket>();
  #peers = new WeakMap<net.Socket, net.Socket>();
  /** The endpoints that hotmut, and not the tests, has unreferenced. */
  #unreferenced = new Set<Internal>();

  constructor() {
    for (const { prototype } of [net.Socket, net.Server])
      observeMethod(prototype, 'unref', (endpoint) => this.#unreferenced.delete(endpoint));
  }

  /** Call for each end of a connection, once its ports are known. */
  addSocket(socket: net.Socket, clientPort?: number, serverPort?: number): void {
    if (clientPort === undefined) return;
    const key = `${clientPort} ${serverPort}`;
    const peer = this.unpaired.get(key);
    if (peer === undefined) return void this.unpaired.set(key, socket);
    this.unpaired.delete(key);
    this.#peers.set(socket, peer).set(peer, socket);
  }

  isLocal(endpoint: Endpoint): boolean {
    return endpoint instanceof net.Server || this.#peers.has(endpoint);
  }

  /** Whether `endpoint` has received all that its peer has sent, including the end of the stream. */
  isIdle(endpoint: Internal): boolean {
    if (endpoint instanceof net.Server || endpoint._readableState.ended) return true;
    const peer: Internal = this.#peers.get(endpoint);
    return Boolean(peer?._handle) && peer._handle.bytesWritten === endpoint._handle?.bytesRead && !peer.writableEnded;
  }

  unrefEndpoints(endpoints: Internal[]): void {
    for (const endpoint of endpoints.filter(({ _handle }) => _handle?.hasRef?.())) {
      endpoint._handle.unref();
      this.#unreferenced.add(endpoint);
    }
  }

  /** Undoes `unrefEndpoints`. Returns true if any of those endpoints is still open. */
  refEndpoints(): boolean {
    const openEndpoints = [...this.#unreferenced].filter((endpoint) => endpoint._handle);
    for (const endpoint of openEndpoints) endpoint._handle.ref();
    this.#unreferenced.clear();
    return openEndpoints.length > 0;
  }
}
