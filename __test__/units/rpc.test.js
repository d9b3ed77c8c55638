const assert = require('node:assert/strict');
const { Readable } = require('node:stream');
const { test } = require('node:test');
const { setImmediate } = require('node:timers/promises');
const { ERROR_CODES, RpcError, serveJsonRpc } = require('../../dist/servers/editor/rpc.js');

const METHODS = new Map(
  Object.entries({
    echo: (params) => params,
    slow: async (_, notify) => (notify('progress', { done: 1 }), await setImmediate(), 'late'),
    refuse: () => Promise.reject(new RpcError(ERROR_CODES.invalidParams, 'refused')),
    fail: ({ thrown }) => Promise.reject(thrown ?? new Error('failed')),
  }),
);

const frameMessage = (body) => `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
const createRequest = (id, method, params) => frameMessage(JSON.stringify({ id, method, params }));

/** Returns the messages that the server sends when `text` arrives in chunks of `chunkSize` bytes. */
async function collectResponses(text, chunkSize = Infinity) {
  const [bytes, chunks, sent] = [Buffer.from(text), [], []];
  for (let offset = 0; offset < bytes.length; offset += chunkSize)
    chunks.push(bytes.subarray(offset, offset + chunkSize));
  await serveJsonRpc(Readable.from(chunks), (message) => sent.push(message), METHODS);
  await setImmediate();
  return sent.map((message) => {
    const body = message.slice(message.indexOf('{'));
    const { jsonrpc, ...rest } = JSON.parse(body);
    assert.deepEqual([message, jsonrpc], [frameMessage(body), '2.0']);
    return rest;
  });
}

test('counts Content-Length in bytes, for any chunk size', async () => {
  const text = `Content-Type: a/b\r\n${createRequest(0, 'echo', { é: '😀' }).replace('Content-Length: ', 'content-length:')}`;
  const expected = [
    { id: 0, result: { é: '😀' } },
    { id: 1, result: {} },
  ];
  for (const chunkSize of [1, 7, Infinity])
    assert.deepEqual(await collectResponses(text + createRequest(1, 'echo'), chunkSize), expected);
});

test('accepts a body that is longer than the header limit', async () => {
  const params = { text: 'a'.repeat(20_000) };
  assert.deepEqual(await collectResponses(createRequest(1, 'echo', params), 9000), [{ id: 1, result: params }]);
});

test('a slow request does not block others, and can send notifications', async () => {
  const expected = [
    { method: 'progress', params: { done: 1 } },
    { id: 2, result: {} },
    { id: 1, result: 'late' },
  ];
  assert.deepEqual(await collectResponses(createRequest(1, 'slow') + createRequest(2, 'echo')), expected);
});

test('a notification gets no response, even if it fails', async () => {
  assert.deepEqual(
    await collectResponses(['echo', 'fail', 'unknown'].map((method) => createRequest(undefined, method)).join('')),
    [],
  );
});

test('responds to each failure with its JSON-RPC error code', async () => {
  const cases = [
    [frameMessage('{'), null, -32700, /JSON/],
    [frameMessage('null'), null, -32600, /"method"/],
    [createRequest(1, 'toString'), 1, -32601, /"toString"/],
    [createRequest(1, 'refuse'), 1, -32602, /^refused$/],
    [createRequest(1, 'fail'), 1, -32603, /^failed$/],
    [createRequest(1, 'fail', { thrown: 'a text' }), 1, -32603, /^a text$/],
  ];
  for (const [text, id, code, message] of cases) {
    const [response] = await collectResponses(text);
    assert.deepEqual([response.id, response.error.code], [id, code]);
    assert.match(response.error.message, message);
  }
});

test('rejects another protocol, including HTTP', async () => {
  const httpHeaders = ['/', '/a:b', 'http://a/'].map((target) => `POST ${target} HTTP/1.1\r\nContent-Length: 2`);
  const headers = ['X-Content-Length: 2', 'Content-Length: 2x', ...httpHeaders];
  for (const text of [...headers.map((header) => `${header}\r\n\r\n{}`), 'a'.repeat(8192)])
    await assert.rejects(collectResponses(text), /Content-Length header/);
});
