// `hotmut mcp`: the Model Context Protocol over standard input and output. Rust defines and implements the tools.
import { once } from 'node:events';
import { Writable } from 'node:stream';
import {
  type CallToolResult,
  fromJsonSchema,
  type JsonSchemaType,
  McpServer,
  type ServerContext,
  type ToolAnnotations,
} from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import type { Message } from '../generated/api.js';
import { type ConfigSource, resolveOptions } from '../host/config.js';
import { runTask, serializeHost } from '../host/jobs.js';
import { native } from '../native.js';
import { toJson } from '../serialize.js';
import { logToStderr, printWarning, reserveStdout } from '../stdio.js';
import { enqueueRun, waitForQueuedRuns } from './run-queue.js';

const PROGRESS_INTERVAL_MS = 250;

interface ServerDescription {
  version: string;
  instructions: string;
  tools: Record<
    string,
    { description: string; inputSchema: JsonSchemaType; outputSchema: JsonSchemaType; annotations: ToolAnnotations }
  >;
}

/** Serves until standard input ends or `stopSignal` aborts. */
export async function serveMcp(source: ConfigSource, stopSignal: AbortSignal): Promise<void> {
  const { directory, configFile, overrides } = source;
  const write = reserveStdout();
  const backend = new native.McpServer();
  const host = serializeHost(directory, false);

  const callTool = async (name: string, args: unknown, context: ServerContext): Promise<CallToolResult> => {
    const { options, warnings } = await resolveOptions(directory, configFile, { logLevel: 'warn', ...overrides });
    warnings.forEach(printWarning);
    const input = { options: toJson(options), host };
    const result = await runTask<Record<string, unknown>>(
      (onJson) => backend.callTool(JSON.stringify({ name, arguments: args }), input, onJson),
      context.mcpReq.signal,
      createProgressNotifier(context),
    );
    return { structuredContent: result, content: [{ type: 'text', text: JSON.stringify(result) }] };
  };

  const createServer = (): McpServer => {
    const { version, instructions, tools }: ServerDescription = JSON.parse(backend.getDescription());
    const server = new McpServer({ name: 'hotmut', version }, { instructions });
    for (const [name, tool] of Object.entries(tools)) {
      const schemas = {
        inputSchema: fromJsonSchema(tool.inputSchema),
        outputSchema: fromJsonSchema(tool.outputSchema),
      };
      server.registerTool(name, { ...tool, ...schemas }, (...call) => enqueueRun(() => callTool(name, ...call)));
    }
    return server;
  };

  const output = new Writable({ write: (chunk, _, callback) => void write(chunk, callback) });
  const transportClosed = Promise.withResolvers<void>();
  class Transport extends StdioServerTransport {
    override close = (): Promise<void> => super.close().finally(transportClosed.resolve);
  }
  const connection = serveStdio(createServer, {
    transport: new Transport(process.stdin, output),
    onerror: (error) => printWarning(error.message),
  });
  if (!stopSignal.aborted) await Promise.race([once(stopSignal, 'abort'), transportClosed.promise]);
  // Closing the connection aborts the pending tool calls.
  await connection.close();
  await waitForQueuedRuns();
  backend.close();
  stopSignal.throwIfAborted();
}

function createProgressNotifier({ mcpReq }: ServerContext): (message: Message) => void {
  const progressToken = mcpReq._meta?.progressToken;
  let lastSent = { tested: -1, time: -Infinity };
  return (message) => {
    if (message.type === 'output') logToStderr(message);
    if (progressToken === undefined || (message.type !== 'plan' && message.type !== 'mutant')) return;
    const { tested, total } = message.type === 'plan' ? { tested: 0, total: message.total } : message.progress;
    const isThrottled = tested < total && performance.now() - lastSent.time < PROGRESS_INTERVAL_MS;
    // The protocol requires `progress` to increase with each notification.
    if (tested <= lastSent.tested || isThrottled) return;
    lastSent = { tested, time: performance.now() };
    const params = { progressToken, progress: tested, total, message: `${tested} of ${total} mutants tested` };
    mcpReq.notify({ method: 'notifications/progress', params }).catch(() => {});
  };
}
