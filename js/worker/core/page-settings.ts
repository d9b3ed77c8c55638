import type { StandaloneMode } from '../../generated/protocol.js';

/** The settings that the server prepends to a browser bundle. */
export interface PageSettings {
  /** The URL path prefix of hotmut's routes. */
  routePrefix: string;
  /** The mode of the standalone runtime. */
  mode?: StandaloneMode;
  /** The URL of the document that loads the tests. */
  frameUrl?: string;
}
