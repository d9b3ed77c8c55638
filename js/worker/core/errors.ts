import type { Internal } from './patch.js';
import { platform } from './platform.js';

const MAX_MESSAGE_LENGTH = 1000;
export const INJECTED_FAILURE_MESSAGE = 'hotmut injected this failure to check that failures are reported';

/** The adapter does not support this version or mode of the runner. */
export class UnsupportedError extends Error {}

export function describeError(error: Internal): string {
  let text: string;
  try {
    text =
      typeof error?.message === 'string'
        ? `${error.name ?? 'Error'}: ${error.message.slice(0, 4 * MAX_MESSAGE_LENGTH)}`
        : String(error);
  } catch {
    text = 'The thrown value cannot be converted to a string.';
  }
  return platform.sanitizeText(text, MAX_MESSAGE_LENGTH);
}
