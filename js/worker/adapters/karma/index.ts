// The adapter for Karma's server, which builds and serves the tests once for all workers. Each worker has its own
// browser, which runs `page.ts`. Each browser in Karma's config is a test group.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { type Internal, observeMethod } from '../../core/patch.js';
import { UnsupportedError } from '../../core/errors.js';
import type { Adapter } from '../../node/adapter.js';
import { BrowserRoutes } from '../../node/browser-routes.js';
import { recordInput } from '../../node/io/inputs.js';
import { runDirectory, setup } from '../../node/setup.js';
import { UNSUPPORTED_TEST_METHODS } from '../common.js';
import type { RelayOptions } from './relay.js';
import { ScriptServer } from './scripts.js';
import { karmaDirectory, requireKarmaModule, startKarma } from './start.js';

const PAGE_HTML = `<!DOCTYPE html><meta charset="utf-8"><title>hotmut</title><link rel="icon" href="data:,">
<style>html, body, iframe { display: block; width: 100%; height: 100%; margin: 0; border: 0 }</style><body><script src="page.js"></script>`;
/** Chrome creates a socket below its temporary directory, and the length of a socket path is limited. */
const MAX_TEMP_DIRECTORY_LENGTH = 60;

export const runPlain = (): Promise<void> => startKarma({ configure() {} });

/** Serves hotmut's page and routes before Karma's own middleware. Returns the page's URL path. */
function addMiddleware(config: Internal): string {
  // A web worker is not told the active mutant. It is traced, and its mutants are edited in.
  const webWorkerMode = { mutant: null, isTraced: true, logFile: 'common.log' };
  const routes: BrowserRoutes = new BrowserRoutes(webWorkerMode, {
    'page.html': (_, response) => (response.setHeader('Content-Type', 'text/html'), PAGE_HTML),
    'page.js': () => routes.readBundle('karma-page', { frameUrl: `${config.urlRoot}context.html` }),
    'stack-files': (body) => JSON.stringify(JSON.parse(body).map(scripts.findFileOfStack, scripts)),
    'function-files': (body) => JSON.stringify(JSON.parse(body).map(scripts.findFilesContaining, scripts)),
    clear: (_, response) => void response.setHeader('Clear-Site-Data', '"cookies", "storage"'),
  });
  const scripts: ScriptServer = new ScriptServer(config, routes);
  const middleware = (request: Internal, response: Internal, next: Internal): unknown =>
    routes.handleRequest(request, response) || scripts.handleRequest(request, response, next).catch(next);
  config.plugins.push({ 'middleware:hotmut': ['value', middleware] });
  config.beforeMiddleware = ['hotmut', ...(config.beforeMiddleware ?? [])];
  return `${routes.prefix}page.html`;
}

export function createAdapter(): Adapter {
  let server: Internal;
  let config: Internal;
  let browsers: string[];
  let pagePath: string;

  /** Without browsers of its own, Karma's single run never ends, and it watches no files. */
  function configure(parsedConfig: Internal): void {
    ({ browsers } = config = parsedConfig);
    Object.assign(config, { browsers: [], protocol: 'http:' });
    config.client.captureConsole = false;
    // The state of code inside `eval` cannot be restored.
    if (config.webpack && /eval|^undefined$/.test(config.webpack.devtool)) config.webpack.devtool = 'inline-source-map';
    pagePath = addMiddleware(config);
  }

  function startServer(): Promise<void> {
    if (runDirectory.length <= MAX_TEMP_DIRECTORY_LENGTH) process.env.TMPDIR = runDirectory;
    // If Karma exits, only standard error is shown. Angular's command reports a failure only by the exit code.
    process.stdout.write = process.stderr.write.bind(process.stderr);
    setInterval(() => process.exitCode && process.exit(), 100);
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    startKarma({ configure, launch: (launcher, ...command) => launcher.emit('command', ...command) }).catch(reject);
    observeMethod(requireKarmaModule('server').prototype, 'start', (self) =>
      (server = self).on('listening', () => server.loadErrors.length === 0 && resolve()),
    );
    return promise;
  }

  /** The launcher starts in a later iteration of the event loop. */
  function createLauncher(browser: string): Internal {
    const launcher = server.get('launcher').launch([browser], Infinity).pop();
    if (launcher) return launcher;
    throw `Karma cannot load the browser "${browser}". Install its launcher, such as karma-chrome-launcher.`;
  }

  return {
    async discover() {
      await startServer();
      // The files that a bundler or a page reads cannot be tracked.
      recordInput('tree');
      if (!['jasmine', 'mocha'].some((name) => config.frameworks.includes(name)))
        throw new UnsupportedError("it supports only Karma's jasmine and mocha frameworks");
      const remoteBrowser = browsers.find((name) => !Object.assign(createLauncher(name), { start() {} }).ENV_CMD);
      if (remoteBrowser) throw new UnsupportedError(`Karma's launcher for ${remoteBrowser} starts no local browser`);
      return { role: 'spawner', groups: browsers.map((name) => ({ files: [], project: name, environment: name })) };
    },

    async spawn({ project: browser }, workerKey) {
      const launcher = createLauncher(browser);
      const [command, karmaArgs] = (await once(launcher, 'command')) as [string | undefined, string[]];
      launcher.markCaptured();
      if (!command) {
        const advice = `Install it (on Debian: apt install chromium), or set ${launcher.ENV_CMD ?? 'CHROME_BIN'} to its path.`;
        return `No browser was found for Karma's ${browser}. ${advice}`;
      }
      const karmaUrl = karmaArgs.find((arg) => arg.includes(`?id=${launcher.id}`));
      if (!karmaUrl) return `Karma's launcher for ${browser} cannot open another page. Use Chrome or Firefox.`;
      const pageUrl = `http://${config.hostname}:${config.port}${pagePath}`;
      const captureTimeoutMs = config.captureTimeout || setup.defaultCaptureTimeoutMs;
      const args = karmaArgs.map((arg) => (arg === karmaUrl ? pageUrl : arg));
      const options: RelayOptions = { workerKey, command, args, pageUrl, karmaDirectory, captureTimeoutMs };
      const relay = spawn(process.execPath, [path.join(__dirname, 'relay.js'), JSON.stringify(options)], {
        detached: true,
        stdio: ['pipe', 'ignore', 'pipe'],
      });
      const exitReason = await text(relay.stderr);
      fs.rm(launcher._tempDir, { recursive: true, force: true, maxRetries: 3 }, () => {});
      return exitReason;
    },

    // Builders remove their output on `exit`, which is not emitted when the engine kills this process.
    finish: async () => void process.emit('exit', 0),
    ...UNSUPPORTED_TEST_METHODS,
  };
}
