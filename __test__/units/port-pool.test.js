// A suite with a server for each test must not exhaust the machine's ports.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const net = require('node:net');
const { test } = require('node:test');
const { reusePorts } = require('../../dist/worker/node/io/port-pool.js');

async function startServer(port = 0) {
  const server = net.createServer((socket) => socket.end('hello')).listen(port, '127.0.0.1');
  await once(server, 'listening');
  return server;
}

test('reuses old ports, but never a port that is in use', { skip: process.platform !== 'linux' }, async (t) => {
  reusePorts();
  (await startServer()).close();
  const openServer = await startServer();
  t.after(() => openServer.close());
  const ports = [];
  while (ports.length < 1600) {
    const server = await startServer();
    ports.push(server.address().port);
    const [response] = await once(net.connect(ports.at(-1), '127.0.0.1'), 'data');
    assert.equal(String(response), 'hello');
    server.close();
  }
  assert.ok(!ports.includes(openServer.address().port));
  // Another program may have bound some of them.
  assert.ok(ports.slice(1500).filter((port, index) => port === ports[index]).length > 50);
  await assert.rejects(startServer(openServer.address().port), { code: 'EADDRINUSE' });
});
