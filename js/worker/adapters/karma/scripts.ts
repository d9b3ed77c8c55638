// Serves Karma's scripts with their scopes exposed. They are cached, so that the browser may cache them too.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { native } from '../../../native.js';
import type { Internal } from '../../core/patch.js';
import { type BrowserRoutes, RUNTIME_LOOKUP } from '../../node/browser-routes.js';
import { loadOrigins, type Origins } from './origins.js';

const SCRIPT_DESTINATIONS = ['script', 'worker', 'sharedworker', 'serviceworker'];
const HEADERS = { 'Content-Type': 'text/javascript; charset=utf-8', 'Cache-Control': 'max-age=31536000, immutable' };
const STACK_FRAME = /(https?:\/\/[^\s()]+):(\d+):(\d+)/g;
/** Frames and windows that the tests open use the runtime of the tests' frame. Web workers cannot. */
const SHARED_RUNTIME_LOOKUP = `${RUNTIME_LOOKUP}||(globalThis.top?.opener||globalThis).top?.[0]?.__hotmut__`;
/** An empty or native function occurs in many files, and accesses no variable. */
const EMPTY_FUNCTION = /^[^{]*\{\s*(\[native code\]\s*)?\}$/;

interface Script {
  code: string;
  /** Set if the script contains project code. */
  origins?: Origins;
}

/** Makes a bundle register each scope under its source file. As in Node, dependencies register no scopes. */
function exposeBundleScopes(name: string, code: string, origins: Origins): string {
  const exposed = native.exposeScopes(name, code, true) ?? native.exposeScopes(name, code, false) ?? code;
  const rewriteLine = (text: string, line: number): string => {
    if (!text.includes('hotmutScopes')) return text;
    const file = origins.getFileOfLine(line);
    return file === false
      ? text.replaceAll('typeof hotmutScopes=="object"', 'false')
      : text.replaceAll(`},${JSON.stringify(name)})`, () => `},${JSON.stringify(file ?? name)})`);
  };
  return exposed.split('\n').map(rewriteLine).join('\n');
}

export class ScriptServer {
  #cache = new Map<string, Promise<Script | undefined>>();
  /** The served scripts that contain project code, by URL. */
  #projectScripts = new Map<string, Required<Script>>();

  constructor(
    private config: Internal,
    private routes: BrowserRoutes,
  ) {}

  async handleRequest({ url = '', headers }: IncomingMessage, response: ServerResponse, next: () => void) {
    if (!SCRIPT_DESTINATIONS.includes(String(headers['sec-fetch-dest'])) || this.#isProxied(url)) return next();
    const script = await this.#cache.getOrInsertComputed(url, () => this.#fetchScript(url));
    if (script === undefined) return next();
    if (script.origins) this.#projectScripts.set(url, { code: script.code, origins: script.origins });
    response.writeHead(200, HEADERS).end(script.code);
  }

  /** The project file of the innermost frame of `stack` that has one. */
  findFileOfStack(stack: string): string | undefined {
    for (const [, url, line, column] of stack.matchAll(STACK_FRAME)) {
      const { pathname, search } = new URL(url);
      const file = this.#projectScripts.get(pathname + search)?.origins.getFileAt(Number(line) - 1, Number(column) - 1);
      if (file !== undefined) return file;
    }
    return undefined;
  }

  /** The project files that contain the function source `text`. */
  findFilesContaining(text: string): string[] {
    const files: string[] = [];
    for (const { code, origins } of EMPTY_FUNCTION.test(text) ? [] : this.#projectScripts.values()) {
      let [line, lineEnd] = [0, code.indexOf('\n')];
      for (let offset = code.indexOf(text); offset >= 0; offset = code.indexOf(text, offset + 1)) {
        for (; lineEnd >= 0 && lineEnd < offset; lineEnd = code.indexOf('\n', lineEnd + 1)) line++;
        files.push(origins.getFileOfLine(line) || '');
      }
    }
    return files;
  }

  /** A response from another server is not part of the project's build, and may change. */
  #isProxied(url: string): boolean {
    const proxies = Object.entries<Internal>(this.config.proxies);
    return proxies.some(([prefix, proxy]) => url.startsWith(prefix) && /^https?:/.test(proxy.target ?? proxy));
  }

  /** This request has no script destination, so `handleRequest` passes it on to Karma's own handlers. */
  async #fetchScript(urlPath: string): Promise<Script | undefined> {
    const url = new URL(`http://127.0.0.1:${this.config.port}${urlPath}`);
    const response = await fetch(url, { redirect: 'manual' });
    if (!response.ok || !response.headers.get('content-type')?.includes('script')) return undefined;
    const code = await response.text();
    const name = decodeURIComponent(url.pathname).replace(this.config.urlRoot, '/');
    if (name === '/context.js') return { code: `${code}\nparent.karma.hotmut(window);` };
    // This library would parse every bundle's source map at the first error after each load.
    if (name.endsWith('/browser-source-map-support.js')) return { code: 'self.sourceMapSupport = { install() {} };' };
    const isInstrumented = code.includes(RUNTIME_LOOKUP);
    if (!isInstrumented && /\/(node_modules|bower_components)\//.test(name)) return { code };
    const file = name.replace(/^\/absolute/, '').replace(/^\/base/, () => this.config.basePath);
    const origins = await loadOrigins(url, code, file);
    if (!isInstrumented && origins.hasOnlyDependencies) return { code };
    const exposed = exposeBundleScopes(name, code, origins);
    return { code: this.routes.addRuntimeFallback(exposed, SHARED_RUNTIME_LOOKUP), origins };
  }
}
