// A local npm registry that serves only the given tarballs.
const { execFileSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');

/** Old enough for package managers that enforce a minimum release age. */
const PUBLISH_DATE = '2020-01-01T00:00:00.000Z';

function readManifest(tarball) {
  return JSON.parse(execFileSync('tar', ['-xzOf', tarball, 'package/package.json'], { encoding: 'utf8' }));
}

async function startRegistry(tarballs) {
  const responseBodies = new Map();
  const server = http.createServer((request, response) => {
    const body = responseBodies.get(request.url);
    const type = Buffer.isBuffer(body) ? 'octet-stream' : 'json';
    response.writeHead(body ? 200 : 404, { 'Content-Type': `application/${type}` });
    response.end(type === 'json' ? JSON.stringify(body ?? {}) : body);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  for (const tarball of tarballs) {
    const [manifest, bytes] = [readManifest(tarball), fs.readFileSync(tarball)];
    const { name, version } = manifest;
    const file = `/${name}/-/${name}-${version}.tgz`;
    const dist = { tarball: url + file, integrity: `sha512-${createHash('sha512').update(bytes).digest('base64')}` };
    responseBodies.set(file, bytes).set(`/${name}`, {
      name,
      'dist-tags': { latest: version },
      versions: { [version]: { ...manifest, dist } },
      time: { [version]: PUBLISH_DATE },
    });
  }
  return url;
}

module.exports = { readManifest, startRegistry };
