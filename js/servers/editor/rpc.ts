// JSON-RPC 2.0 over a pair of streams, with a `Content-Length` header before each message. `vscode-jsonrpc` is not a
// substitute: it executes the body of an HTTP request whose path contains a colon, and sends no parse errors.
import type { Readable } from 'node:stream';

export type Notify = (method: string, params: object) => void;
export type Methods = Map<string, (params: Record<string, unknown>, notify: Notify) => unknown>;

export const ERROR_CODES = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
};
const MAX_HEADER_BYTES = 8192;
const HEADER_TERMINATOR = '\r\n\r\n';

export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** Handles requests concurrently until `input` ends. Rejects if `input` uses another protocol. */
export async function serveJsonRpc(input: Readable, write: (text: string) => void, methods: Methods): Promise<void> {
  const send = (message: object): void => {
    const body = JSON.stringify({ jsonrpc: '2.0', ...message });
    write(`Content-Length: ${Buffer.byteLength(body)}${HEADER_TERMINATOR}${body}`);
  };
  for await (const body of readMessageBodies(input)) void handleRequest(body, methods, send);
}

async function handleRequest(body: string, methods: Methods, send: (message: object) => void): Promise<void> {
  let id: unknown = null;
  try {
    const request = parseRequest(body);
    if (typeof request?.method !== 'string') throw new RpcError(ERROR_CODES.invalidRequest, '"method" is missing.');
    id = request.id;
    const method = methods.get(request.method);
    if (!method) throw new RpcError(ERROR_CODES.methodNotFound, `Unknown method "${request.method}".`);
    const result = await method(request.params ?? {}, (name, params) => send({ method: name, params }));
    if (id !== undefined) send({ id, result });
  } catch (error) {
    const code = error instanceof RpcError ? error.code : ERROR_CODES.internalError;
    if (id !== undefined) send({ id, error: { code, message: Object(error).message ?? String(error) } });
  }
}

function parseRequest(body: string): { id?: unknown; method?: unknown; params?: Record<string, unknown> } | null {
  try {
    return JSON.parse(body);
  } catch (error) {
    throw new RpcError(ERROR_CODES.parseError, String(error));
  }
}

async function* readMessageBodies(input: Readable): AsyncGenerator<string> {
  let buffer = Buffer.alloc(0);
  for await (const chunk of input) {
    buffer = Buffer.concat([buffer, chunk]);
    for (;;) {
      const headerEnd = buffer.indexOf(HEADER_TERMINATOR);
      if (headerEnd < 0 && buffer.length < MAX_HEADER_BYTES) break;
      const headers = buffer.toString('latin1', 0, headerEnd).split('\r\n');
      const contentLength = headers.map((header) => /^content-length: *(\d+) *$/i.exec(header)?.[1]).find(Boolean);
      // This also rejects HTTP requests, which any web page can send to a local port.
      if (contentLength === undefined || !headers.every((header) => /^[\w-]+:/.test(header))) {
        throw new Error('A client sent a message that does not begin with a Content-Length header.');
      }
      const bodyStart = headerEnd + HEADER_TERMINATOR.length;
      const bodyEnd = bodyStart + Number(contentLength);
      if (buffer.length < bodyEnd) break;
      yield buffer.toString('utf8', bodyStart, bodyEnd);
      buffer = buffer.subarray(bodyEnd);
    }
  }
}
