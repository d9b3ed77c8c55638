// The session of a browser worker, which loads and runs the tests in an iframe.
import type { LoadRequest, LogRecord, SessionLimits, TestInfo, TestRunRequest } from '../../generated/protocol.js';
import { EMPTY_RUN_SUMMARY, type RunReply, type SendMessage, Session } from '../core/session.js';
import { GlobalStateSnapshot } from '../core/state/global-state.js';
import type { TestRun } from '../core/test-run.js';
import type { BrowserAdapter, FrameContext, LoadedSuite } from './adapter.js';
import { clearStorage, Frame } from './frame.js';
import { createRemoteLookup, postSync } from './http-client.js';

const { toString } = Function.prototype;
/** The server has rewritten the scripts, so it knows which files contain a function's text. */
const findFilesContaining = createRemoteLookup<string[]>('function-files');

export class BrowserSession extends Session {
  #lastLoad?: LoadRequest;
  #frame?: Frame;
  #suite?: LoadedSuite;

  constructor(
    private adapter: BrowserAdapter,
    private logFile: string,
    send: SendMessage,
    limits: SessionLimits,
  ) {
    super(send, limits);
  }

  override async run(request: TestRunRequest): Promise<RunReply> {
    // Replacing a discarded frame costs far less than the browser restart that the engine would do.
    if (this.#suite === undefined) {
      const { observations } = await this.load({ ...this.#lastLoad!, isTraced: false });
      if (observations.failures.length > 0)
        return { summary: EMPTY_RUN_SUMMARY, observations: { ...observations, needsRestart: true } };
      this.send('heartbeat');
    }
    // Before the first run, the engine does not know that the test group has several files.
    return super.run({ ...request, findsLeaks: request.findsLeaks || (request.isTraced && !request.findsWriters) });
  }

  async unload(): Promise<void> {
    this.#frame?.element.remove();
    this.#frame = this.#suite = this.loadedState = undefined;
  }

  protected async loadTests(request: LoadRequest): Promise<TestInfo[]> {
    this.#lastLoad = request;
    await clearStorage();
    const frame = (this.#frame = new Frame(this.adapter));
    const context: FrameContext = {
      timeoutMultiplier: request.timeoutMultiplier,
      enterRealm: (realm) => {
        this.installRuntime(realm);
        frame.enterRealm(realm, () => this.tracer.recordExternalEffect(false));
      },
      // Outside a load or a run, a fatal error unloads the tests.
      reportFatalError: (error) => frame === this.#frame && (this.onUncaughtError ?? (() => this.unload()))(error),
    };
    this.#suite = await new Promise<LoadedSuite>((resolve, reject) => {
      this.onUncaughtError = reject;
      this.adapter.load(context).then(resolve, reject);
      frame.open();
    });
    return this.#suite.tests;
  }

  protected runTests(run: TestRun): Promise<void> {
    this.#frame!.timers.beginRun();
    const heartbeat = setTimeout(() => this.send('heartbeat'), this.limits.browserHeartbeatMs);
    return new Promise<void>((resolve, reject) => {
      this.onUncaughtError = (error) => (run.recordFailure(error), resolve(void this.unload()));
      this.#suite!.run(run).then(resolve, reject);
    }).finally(() => clearTimeout(heartbeat));
  }

  protected onLoadFailed = this.unload;
  protected onRestoreFailed = this.unload;
  protected closeRunResources = () => this.#frame?.timers.cancelAll();
  protected hasPendingTimers = () => this.#frame?.timers.hasPending();
  protected appendLog = (record: LogRecord) => postSync('log', [this.logFile, record]);

  protected findDefiningFiles(functions: unknown[], files: string[]): string[] {
    const definingFiles = new Set(findFilesContaining(functions.map((fn) => toString.call(fn))).flat());
    return files.filter((file) => definingFiles.has(file));
  }

  protected getStateRoots() {
    const { realm } = this.#frame!;
    const hostObjects = [realm.navigator, realm.document];
    const globals = new GlobalStateSnapshot(realm, { modules: [], hostObjects, mementos: [] });
    const isExcluded = (value: object): boolean =>
      value === globalThis ||
      globals.includes(value) ||
      Reflect.getOwnPropertyDescriptor(value, 'name')?.value === '__webpack_require__';
    return { globals, sharedRoots: this.#frame!.getProjectGlobals(), isExcluded };
  }
}
