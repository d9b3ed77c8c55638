// Provides the runtime to instrumented code in Vitest's browser mode, which runs as a plain test command.
import http from 'node:http';
import { type Internal, patchMethod } from '../../core/patch.js';
import { BrowserRoutes, RUNTIME_LOOKUP } from '../../node/browser-routes.js';

/** Patches `node:http`, because Vite's servers have no stable extension point after they are created. */
export function serveRuntime(vitest: Internal): void {
  const browserConfigs: Internal[] = vitest.projects.map((project: Internal) => project.config.browser);
  const enabledConfigs = browserConfigs.filter((config) => config?.enabled);
  for (const config of enabledConfigs) Object.assign(config, { headless: true, screenshotFailures: false });
  const { HOTMUT_MODE } = process.env;
  if (enabledConfigs.length === 0 || HOTMUT_MODE === undefined) return;
  const routes = new BrowserRoutes(JSON.parse(HOTMUT_MODE));
  patchMethod(http.Server.prototype, 'emit', (emit, server, args) => {
    return (args[0] === 'request' && routes.handleRequest(args[1], args[2])) || emit.apply(server, args);
  });
  patchMethod(http.ServerResponse.prototype, 'end', (end, response, [body, ...rest]) => {
    const isInstrumented =
      typeof body === 'string' && body.includes(RUNTIME_LOOKUP) && !response.req.url.startsWith(routes.prefix);
    const canChangeLength = !response.headersSent && !response.hasHeader('Content-Length');
    return end.call(response, isInstrumented && canChangeLength ? routes.addRuntimeFallback(body) : body, ...rest);
  });
}
