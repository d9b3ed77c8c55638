// Tracks the timers, servers, sockets, processes and threads that tests create, so that they can be closed.
import childProcess from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { syncBuiltinESMExports } from 'node:module';
import net from 'node:net';
import { MessagePort, Worker } from 'node:worker_threads';
import { type Internal, observeMethod } from '../../core/patch.js';
import { extendChildEnvironments, type GetVariables } from '../io/child-environment.js';
import { type Endpoint, LoopbackTracker } from './loopback.js';

export interface Timer extends NodeJS.Timeout {
  _idleStart: number;
  _idleTimeout: number;
  _onTimeout(...args: unknown[]): void;
  _timerArgs?: unknown[];
  _repeat: number | null;
  _destroyed: boolean;
}

interface Handle {
  isOpen(): boolean;
  /** Distinguishes a closed handle from one that is still opening. */
  wasOpened?(): boolean;
  close(): void;
  isMessagePort?: boolean;
  endpoint?: Endpoint;
}

const { setTimeout, clearTimeout } = globalThis;
const { defineProperty } = Object;

/** Creates a timer that never fires. Its `_idleStart` is the event loop's current time. */
export function createClearedTimer(): Timer {
  const timer = setTimeout(() => {}, 1) as Timer;
  clearTimeout(timer);
  return timer;
}

export const timerPrototype: object = Object.getPrototypeOf(createClearedTimer());

/** The resources created during one load or one run. */
class ResourceGroup {
  timers: Timer[] = [];
  handles: Handle[] = [];
  hasSpawnedProcess = false;

  /** Returns true if a handle had to be closed. Its events are then still pending. */
  close(): boolean {
    this.hasSpawnedProcess = false;
    // An unreferenced timeout may belong to Node, and does not keep the process alive.
    for (const timer of this.timers.splice(0)) if (timer._repeat !== null || timer.hasRef()) clearTimeout(timer);
    const openHandles = this.handles.splice(0).filter((handle) => handle.isOpen());
    for (const handle of openHandles) handle.close();
    return openHandles.length > 0;
  }
}

export class HandleTracker {
  load = new ResourceGroup();
  run = new ResourceGroup();
  loopback = new LoopbackTracker();
  /** The group that receives new resources. While it is unset, they are hotmut's own and are not tracked. */
  current?: ResourceGroup;

  /** `onSpawn` is called for each child process and thread, and returns the variables that it must inherit. */
  constructor(onSpawn: GetVariables) {
    this.#trackTimers();
    this.#trackSockets();
    this.#trackChildren(onSpawn);
    syncBuiltinESMExports();
  }

  getPendingTimers(): Timer[] {
    for (const group of [this.load, this.run]) group.timers = group.timers.filter((timer) => !timer._destroyed);
    return [...this.load.timers, ...this.run.timers];
  }

  hasOpenHandle(): boolean {
    return [...this.load.handles, ...this.run.handles].some((handle) => handle.isOpen());
  }

  /** Whether the load or the run has started a process or thread, or connected to another process, even if it ended. */
  hasExternalPeer(): boolean {
    const isLocal = ({ isMessagePort, endpoint }: Handle): boolean =>
      isMessagePort ?? (endpoint !== undefined && this.loopback.isLocal(endpoint));
    return [this.load, this.run].some((group) => {
      // This runs every millisecond, so closed local handles are removed from the list.
      group.handles = group.handles.filter((handle) => handle.isOpen() || !isLocal(handle) || !handle.wasOpened?.());
      return group.hasSpawnedProcess || !group.handles.every(isLocal);
    });
  }

  /** The open servers and sockets, if all are local, no data is in transit and no other handle is open. */
  getIdleEndpoints(): Endpoint[] | undefined {
    if (this.hasExternalPeer()) return undefined;
    const openHandles = [...this.load.handles, ...this.run.handles].filter((handle) => handle.isOpen());
    const areIdle = openHandles.every(({ endpoint }) => endpoint && this.loopback.isIdle(endpoint));
    return areIdle ? openHandles.map((handle) => handle.endpoint!) : undefined;
  }

  runUntracked<Result>(callback: () => Result): Result {
    const { current } = this;
    this.current = undefined;
    const result = callback();
    this.current = current;
    return result;
  }

  setUntrackedTimeout(callback: () => void, delayMs: number): NodeJS.Timeout {
    return this.runUntracked(() => setTimeout(callback, delayMs));
  }

  /** Every timer's constructor assigns `_repeat`, even for `AbortSignal.timeout`. Async hooks would modify promises. */
  #trackTimers(): void {
    const trackTimer = (timer: Timer): unknown => this.current?.timers.push(timer);
    defineProperty(timerPrototype, '_repeat', {
      set(value) {
        defineProperty(this, '_repeat', { value, writable: true, enumerable: true, configurable: true });
        trackTimer(this);
      },
    });
  }

  #trackSockets(): void {
    const trackCalls = (prototype: object, method: string, createHandle: (self: Internal) => Handle): void =>
      observeMethod(prototype, method, (self) => this.current?.handles.push(createHandle(self)));
    const createSocketHandle = (socket: net.Socket): Handle => ({
      endpoint: socket,
      isOpen: () => !socket.destroyed,
      wasOpened: () => true,
      close: () => socket.destroy(),
    });
    trackCalls(net.Socket.prototype, 'connect', (socket) => {
      socket.once('connect', () => this.loopback.addSocket(socket, socket.localPort, socket.remotePort));
      return createSocketHandle(socket);
    });
    subscribe('net.server.socket', ({ socket }: Internal) => {
      this.current?.handles.push(createSocketHandle(socket));
      if (this.current) this.loopback.addSocket(socket, socket.remotePort, socket.localPort);
    });
    trackCalls(net.Server.prototype, 'listen', (server) => ({
      endpoint: server,
      isOpen: () => server.listening,
      wasOpened: () => server._connectionKey !== undefined,
      close() {
        server.closeAllConnections?.();
        net.Server.prototype.close.call(server);
      },
    }));
    // An unreferenced port can still deliver a message. It may belong to a dependency, so it is never closed.
    trackCalls(MessagePort.prototype, 'unref', (port) => ({
      isOpen: () => port.onmessage != null || port.listenerCount?.('message') > 0,
      close() {},
      isMessagePort: true,
    }));
  }

  #trackChildren(onSpawn: GetVariables): void {
    // An unreferenced child is a service, such as esbuild's, that its owner will use again.
    const services = new WeakSet<object>();
    for (const { prototype } of [childProcess.ChildProcess, Worker])
      observeMethod(prototype, 'unref', (child) => services.add(child));
    const trackChild = (child: Internal, kill: () => void): void => {
      let isRunning = true;
      child.once('exit', () => (isRunning = false));
      this.current?.handles.push({ isOpen: () => isRunning, close: () => services.has(child) || kill() });
    };
    extendChildEnvironments((env) => {
      if (this.current) this.current.hasSpawnedProcess = true;
      return onSpawn(env);
    });
    observeMethod(childProcess.ChildProcess.prototype, 'spawn', (child) =>
      trackChild(child, () => child.kill('SIGKILL')),
    );
    process.on('worker', (thread) => {
      if (!services.has(thread)) onSpawn({});
      trackChild(thread, () => void thread.terminate());
    });
  }
}
