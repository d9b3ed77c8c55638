// Monkey-patching of runners and built-ins.

/** A value without a stable type, such as a runner's internals, which differ between its versions. */
// oxlint-disable-next-line no-explicit-any
export type Internal = any;

/** Replaces `object[name]` with a proxy that calls `replacement`. The method keeps its name and properties. */
export function patchMethod(
  object: Internal,
  name: string,
  replacement: (original: Internal, self: Internal, args: Internal[]) => unknown,
): void {
  object[name] = new Proxy(object[name], { apply: replacement });
}

/** Calls `observer` before each call of `object[name]`. */
export function observeMethod(object: Internal, name: string, observer: (self: Internal, args: Internal[]) => void) {
  patchMethod(object, name, (original, self, args) => (observer(self, args), original.apply(self, args)));
}
