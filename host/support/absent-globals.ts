const FETCH_ADVICE = 'for it to exist, put a fetchGrant() from peerward/grants among the grants';

/** What Node has and a peer does not, with what to do instead. A build warns of these, and errors advise. */
export const ABSENT_GLOBALS: ReadonlyMap<string, string> = new Map([
  ['fetch', FETCH_ADVICE],
  ['__dirname', 'import the file instead of reading it'],
  ['__filename', 'import the file instead of reading it'],
]);

/** A build resolves or replaces these itself, so only a running peer can miss them. */
const ABSENT_AT_RUN_TIME: ReadonlyMap<string, string> = new Map([
  ...ABSENT_GLOBALS,
  ['require', 'use import, and for a script name the package in modules'],
  ['host', "it is an operation's second parameter, and a global only in a script"],
  ['window', 'use globalThis, or a build of the package that is not for browsers'],
  ['document', 'use a package that brings its own DOM, such as linkedom'],
  ['WebAssembly', 'use a JavaScript build of the package'],
]);

/** A build does not know the grants, so it warns of `fetch` even for a peer that will have it. */
export function warningsThatApply(warnings: string[], hasFetch: boolean): string[] {
  return hasFetch ? warnings.filter((warning) => !warning.endsWith(FETCH_ADVICE)) : warnings;
}

/** Adds what to do to an engine's "ReferenceError: … is not defined", if it names such a global. */
export function withAdvice(summary: string): string {
  const [, name = ''] = /^ReferenceError: (\w+) is not defined$/.exec(summary) ?? [];
  const advice = ABSENT_AT_RUN_TIME.get(name);
  return advice ? `${summary} in a peer; ${advice}` : summary;
}
