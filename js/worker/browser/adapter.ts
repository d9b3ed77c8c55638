// The interface between the browser session and a test runner.
import type { TestInfo } from '../../generated/protocol.js';
import type { Internal } from '../core/patch.js';
import type { TestRun } from '../core/test-run.js';

export interface LoadedSuite {
  tests: TestInfo[];
  run(run: TestRun): Promise<void>;
}

export interface FrameContext {
  timeoutMultiplier: number;
  /** Call with the frame's global object before any script of the tests or their framework executes. */
  enterRealm(realm: Internal): void;
  /** Reports an error that would end the user's own run. */
  reportFatalError(error: unknown): void;
}

export interface BrowserAdapter {
  /** Matches the URLs of the runner's scripts. */
  runnerScripts: RegExp;
  /** Matches the names of the runner's globals. */
  runnerGlobals: RegExp;
  /** Called just before a new frame opens. Resolves when the frame has loaded the tests. */
  load(context: FrameContext): Promise<LoadedSuite>;
}
