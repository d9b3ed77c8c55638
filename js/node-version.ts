// Rejects an unsupported Node version before any module that needs a newer one is loaded.
const REQUIRED_MAJOR_VERSION = 26;

if (parseInt(process.versions.node) < REQUIRED_MAJOR_VERSION) {
  const message = `hotmut needs Node ${REQUIRED_MAJOR_VERSION} or later, and this is Node ${process.versions.node}: upgrade Node.`;
  throw Object.assign(new Error(message), { code: 'HOTMUT_UNSUPPORTED_NODE' });
}
