// Sends the request that Rust's dashboard reporter has prepared, so that the addon needs no HTTP or TLS library.
import type { Log } from '../plugins/logger.js';

const API_KEY_VARIABLE = 'STRYKER_DASHBOARD_API_KEY';
const MAX_MESSAGE_LENGTH = 1000;

/** As in StrykerJS, a failure is logged and does not change the exit code. */
export async function uploadReport(url: string, body: string, log: Log, signal?: AbortSignal): Promise<void> {
  const apiKey = process.env[API_KEY_VARIABLE]?.trim();
  // A server may echo the key, and `fetch` quotes an invalid header value in its error.
  const redact = (text: string): string =>
    (apiKey ? text.replaceAll(apiKey, '***') : text).slice(0, MAX_MESSAGE_LENGTH);
  const logFailure = (reason: string): void => log('error', redact(`The report was not uploaded to ${url}. ${reason}`));
  try {
    const headers = { 'Content-Type': 'application/json', ...(apiKey && { 'X-Api-Key': apiKey }) };
    // Following a redirect would send the key to another host.
    const response = await fetch(url, { method: 'PUT', headers, body, signal, redirect: 'manual' });
    const [status, text] = [response.status, await response.text()];
    const reportUrl = response.ok ? parseReportUrl(text) : undefined;
    if (reportUrl !== undefined) log('info', redact(`Uploaded the report to the dashboard: ${reportUrl}`));
    else if (status !== 401) logFailure(`${getAdvice(status)} The response was ${status}: ${text}`);
    else if (apiKey) logFailure(`The dashboard refused the key in ${API_KEY_VARIABLE}. Use this project's API key.`);
    else logFailure(`Set ${API_KEY_VARIABLE} to the project's API key.`);
  } catch (error) {
    signal?.throwIfAborted();
    const { message, code } = Object(Object(error).cause ?? error);
    const proxyAdvice = process.env.HTTPS_PROXY ? ' Node uses HTTPS_PROXY only with NODE_USE_ENV_PROXY=1.' : '';
    logFailure(`Check "dashboard.baseUrl" and the network.${proxyAdvice} The cause: ${message || code}`);
  }
}

function parseReportUrl(responseBody: string): string | undefined {
  try {
    return JSON.parse(responseBody).href;
  } catch {
    return undefined;
  }
}

function getAdvice(status: number): string {
  if (status === 413) return 'It is too large. Set "dashboard.reportType" to "mutationScore".';
  if (status === 400) return 'Check "dashboard.project", which has three parts, and "dashboard.version".';
  return status >= 500 ? 'The server failed, so try again later.' : 'Check "dashboard.baseUrl".';
}
