// Applies a report's mutant to source text, independently of hotmut's own code.

/** Converts a report's `location`, whose lines and columns start at 1, to offsets in `source`. */
function getOffsets(source, location) {
  const lines = source.split('\n');
  const getOffset = ({ line, column }) =>
    lines.slice(0, line - 1).reduce((offset, text) => offset + text.length + 1, column - 1);
  return { start: getOffset(location.start), end: getOffset(location.end) };
}

function applyMutant(source, { location, mutatorName, replacement }) {
  const { start, end } = getOffsets(source, location);
  // Parentheses are added only where the precedence could change: TypeScript narrows `true` but not `(true)`.
  const needsParentheses =
    /Logical|Bitwise/.test(mutatorName) || (/Boolean|Method/.test(mutatorName) && /^!?\(/.test(source.slice(start)));
  return source.slice(0, start) + (needsParentheses ? `(${replacement})` : replacement) + source.slice(end);
}

module.exports = { applyMutant, getOffsets };
