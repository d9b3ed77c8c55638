// The request loop of a browser worker. The fragment of the page's URL is the address of the engine's WebSocket.
import type { Request } from '../../generated/protocol.js';
import type { Internal } from '../core/patch.js';
import { dispatchRequest, type SendMessage } from '../core/session.js';
import type { BrowserAdapter } from './adapter.js';
import { BrowserSession } from './session.js';

export function servePage(adapter: BrowserAdapter): void {
  const socket = new WebSocket((globalThis as Internal).location.hash.slice(1));
  const send: SendMessage = (message) => socket.send(JSON.stringify(message));
  let session: BrowserSession;
  socket.addEventListener('message', ({ data }) => {
    const request: Request = JSON.parse(data);
    if (request.op === 'start') session = new BrowserSession(adapter, `${request.slotIndex}.log`, send, request.limits);
    else void dispatchRequest(session, request).then(send);
  });
}
