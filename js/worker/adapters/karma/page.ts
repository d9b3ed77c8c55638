// The entry point of the page that replaces Karma's own.
import { servePage } from '../../browser/serve.js';
import type { Internal } from '../../core/patch.js';
import { UnsupportedError } from '../../core/errors.js';
import { interceptFramework } from './frameworks.js';

// A test's file is found in the stack of its declaration, below the framework's frames.
Error.stackTraceLimit = 30;

servePage({
  runnerScripts: /\/context\.js$/,
  runnerGlobals: /^__karma__/,
  load: (context) =>
    new Promise((resolve, reject) => {
      // Karma's context script calls these methods. `scripts.ts` appends the call of `hotmut` to it.
      (globalThis as Internal).karma = {
        hotmut(realm: Internal) {
          context.enterRealm(realm);
          interceptFramework(realm, context.timeoutMultiplier).then(resolve, reject);
        },
        error: (message: unknown, ...details: unknown[]) => context.reportFatalError(details[3] ?? message),
        complete: () => reject(new UnsupportedError("Karma's tests ran without its Jasmine or Mocha adapter")),
        info() {},
        result() {},
      };
    }),
});
