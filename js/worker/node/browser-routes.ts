// The HTTP routes for hotmut's code in a browser. They serve its bundles and give it access to the run's files.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import type { StandaloneMode } from '../../generated/protocol.js';
import type { PageSettings } from '../core/page-settings.js';
import { runDirectory } from './setup.js';

/** The expression by which instrumented code looks up its runtime. */
export const RUNTIME_LOOKUP = 'globalThis.__hotmut__';

/** Returns the response body. */
type RouteHandler = (requestBody: string, response: ServerResponse) => string | void;

/** Handles the requests of `browser/http-client.ts`. */
export class BrowserRoutes {
  /** It is random, so that no other page or user can access the routes. */
  readonly prefix = `/hotmut-${randomUUID()}/`;
  #handlers: Record<string, RouteHandler>;

  /** `mode` configures the standalone runtime. */
  constructor(mode: StandaloneMode, extraHandlers: Record<string, RouteHandler> = {}) {
    this.#handlers = {
      'standalone.js': () => this.readBundle('standalone', { mode }),
      'loop-limits': () => fs.readFileSync(path.join(runDirectory, 'loop-limits.json'), 'utf8'),
      log(body) {
        const [logFile, record] = JSON.parse(body);
        fs.appendFileSync(path.join(runDirectory, path.basename(logFile)), `${JSON.stringify(record)}\n`);
      },
      ...extraHandlers,
    };
  }

  /** Returns a script that `scripts/bundle-browser.js` has built, with `settings` in its scope. */
  readBundle(name: string, settings: Omit<PageSettings, 'routePrefix'>): string {
    const code = fs.readFileSync(path.join(__dirname, `../bundles/${name}.js`), 'utf8');
    return `((hotmutSettings) => {\n${code}})(${JSON.stringify({ ...settings, routePrefix: this.prefix })});`;
  }

  /** Makes instrumented `code` fetch the standalone runtime if the expression `lookup` finds no runtime. */
  addRuntimeFallback(code: string, lookup = RUNTIME_LOOKUP): string {
    const request = `x.open(\`GET\`,location.origin+\`${this.prefix}standalone.js\`,!1),x.send()`;
    const fallback = `(x=>(${request},(0,eval)(x.responseText),${RUNTIME_LOOKUP}))(new XMLHttpRequest)`;
    return code.replaceAll(RUNTIME_LOOKUP, () => `(${lookup}||${fallback})`);
  }

  /** Returns false if `request` matches no route. */
  handleRequest(request: IncomingMessage, response: ServerResponse): boolean {
    const name = request.url?.startsWith(this.prefix) ? request.url.slice(this.prefix.length) : '';
    if (!Object.hasOwn(this.#handlers, name)) return false;
    response.setHeader('Cache-Control', 'no-store');
    text(request)
      .then((body) => response.end(this.#handlers[name](body, response) ?? ''))
      .catch((error: unknown) => response.writeHead(500).end(String(error)));
    return true;
  }
}
