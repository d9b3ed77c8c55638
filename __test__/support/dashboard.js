// A mock of the reports API of Stryker's dashboard, on loopback, with the same validation and responses.
const { once } = require('node:events');
const http = require('node:http');
const { json } = require('node:stream/consumers');
const { isValidReport } = require('./report-schema.js');

function findValidationError(body) {
  if (!isValidReport(body)) {
    const isScore = typeof body.mutationScore === 'number' && body.mutationScore >= 0 && body.mutationScore <= 100;
    return isScore ? undefined : 'Invalid report.';
  }
  const isPending = Object.values(body.files).some((file) =>
    file.mutants.some((mutant) => mutant.status === 'Pending'),
  );
  return isPending ? 'A completed report has no pending mutants.' : undefined;
}

/** Serves `/api/reports`. `/moved` redirects there and echoes the API key, and `/dead` closes the connection. */
async function startDashboard(context, key) {
  const [reports, uploads] = [new Map(), []];
  const server = http.createServer(async (request, response) => {
    const respond = (status, body) => response.writeHead(status).end(JSON.stringify(body));
    const { pathname, searchParams } = new URL(request.url, url);
    const body = request.method === 'PUT' ? await json(request) : undefined;
    if (pathname.startsWith('/dead')) return request.socket.destroy();
    if (pathname.startsWith('/moved')) {
      response.writeHead(307, { location: request.url.replace('moved', 'api') });
      return response.end(`you sent ${request.headers['x-api-key']}`);
    }
    const segments = decodeURIComponent(pathname).split('/').slice(3);
    if (segments.length < 4) return respond(400, { message: 'Missing version' });
    const [projectName, version] = [segments.slice(0, 3).join('/'), segments.slice(3).join('/')];
    const moduleName = searchParams.get('module') ?? undefined;
    const page = `/reports/${projectName}/${version}${moduleName ? `?module=${moduleName}` : ''}`;
    if (body === undefined) {
      return reports.has(page)
        ? respond(200, { projectName, moduleName, version, ...reports.get(page) })
        : respond(404, {});
    }
    if (request.headers['x-api-key'] !== key) return respond(401, { message: 'Unauthorized' });
    if (findValidationError(body)) return respond(400, { message: findValidationError(body) });
    reports.set(page, body);
    uploads.push(body);
    return respond(200, { href: new URL(url).origin + page });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/api/reports`;
  return { url, uploads };
}

module.exports = { startDashboard };
