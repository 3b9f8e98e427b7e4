/** What Node has and a peer does not, with what to do instead. A build warns of these, and errors advise. */
export const ABSENT_GLOBALS: ReadonlyMap<string, string> = new Map([
  ['Intl', 'format in the host, or import a package that carries its own locale data'],
  ['Buffer', 'use Uint8Array, with TextEncoder, TextDecoder, atob and btoa'],
  ['fetch', 'make the request in the host and give the peer a grant for it'],
  ['process', 'pass what the peer needs as input, or through a grant'],
  ['__dirname', 'import the file instead of reading it'],
  ['__filename', 'import the file instead of reading it'],
]);

/** A build resolves or replaces these itself, so only a running peer can miss them. */
const ABSENT_AT_RUN_TIME: ReadonlyMap<string, string> = new Map([
  ...ABSENT_GLOBALS,
  ['require', 'use import, and for a script name the package in modules'],
  ['global', 'use globalThis'],
  ['setImmediate', 'use setTimeout or queueMicrotask'],
  ['WebAssembly', 'use a JavaScript build of the package'],
]);

/** Adds what to do to an engine's "ReferenceError: … is not defined", if it names such a global. */
export function withAdvice(summary: string): string {
  const [, name = ''] = /^ReferenceError: (\w+) is not defined$/.exec(summary) ?? [];
  const advice = ABSENT_AT_RUN_TIME.get(name);
  return advice ? `${summary} in a peer; ${advice}` : summary;
}
