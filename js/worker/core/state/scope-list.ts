// The scopes that the project's modules register. `src/instrument/scopes.rs` generates the calls.

/** Accessors for the variables of one scope. */
export interface Scope {
  file?: string;
  read(): unknown[];
  write(values: unknown[]): void;
}

/** The global `hotmutScopes`. The generated code fixes the names `open`, `v` and `add`. */
export class ScopeList {
  /** Whether scopes are being collected, which is only outside tests. */
  open = false;
  /** The values that a scope's generated `write` function assigns. */
  v: unknown[] = [];
  list: Scope[] = [];

  add(read: () => unknown[], write: () => void, file?: string): void {
    this.list.push({ file, read, write: (values) => ((this.v = values), write()) });
  }
}
