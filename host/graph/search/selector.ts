/**
 * Selectors: ids with `*` for any text.
 * @module
 */
import { posix } from 'node:path';
import { domainToASCII } from 'node:url';
import { PeerwardError } from '../../../shared/errors.js';
import { quote, suggest } from '../../../shared/options.js';
import { matcherOf } from '../../support/wildcard.js';
import { MAX_TEXT_LENGTH, NODE_KINDS } from '../model/types.js';
import { FOLDER, HOST, SECRET } from '../model/ids.js';

const ANY_OF_A_KIND = ['asset:host/*', 'asset:command/*', 'secret:*', 'tool:*'];

const HOST_PARTS = /^(?:([^:/]*):\/\/)?(\[[^\]]*\]|[^:/]*)(?::([^/]*))?/;

const DEFAULT_PORTS = new Map([
  ['http', '80'],
  ['https', '443'],
]);

/** Scheme, name and port. A path is left out, since the graph keeps none. */
function hostPartsOf(host: string): (string | undefined)[] {
  const [, scheme, name = '', port] = HOST_PARTS.exec(host.toLowerCase())!;
  const ascii = /[^ -~]/.test(name) ? domainToASCII(name) || name : name;
  return [scheme, ascii.replace(/\.$/, ''), port ?? DEFAULT_PORTS.get(scheme ?? '')];
}

/** Without scheme, port and path. */
export function hostNameOf(host: string): string {
  return hostPartsOf(host)[1]!;
}

/**
 * A host has several spellings: `pay.example`, `pay.example:8443` and `https://pay.example`. Only the parts that both
 * the pattern and the host state must agree. Both are what follows `asset:host/`.
 */
function hostMatcherOf(pattern: string): (host: string) => boolean {
  const matchers = hostPartsOf(pattern).map((part) => matcherOf(part ?? '*'));
  return (host) => hostPartsOf(host).every((part, at) => part === undefined || matchers[at]!(part));
}

/** Whether some name matches both a selector's pattern and a wildcard such as `*.example.com`. */
function sharesName(pattern: string, wildcard: string): boolean {
  const suffix = wildcard.slice(1);
  const ending = pattern.slice(pattern.lastIndexOf('*') + 1);
  return ending.endsWith(suffix) || (pattern.includes('*') && suffix.endsWith(ending));
}

/** Tells whether a node is a wildcard that includes some host which `selector` names. */
export function wildcardMatcherOf(selector: string): (id: string) => boolean {
  if (!selector.startsWith(HOST)) return () => false;
  const [scheme = '*', name = '', port = '*'] = hostPartsOf(selector.slice(HOST.length));
  const [matchesScheme, matchesPort] = [matcherOf(scheme), matcherOf(port)];
  return (id) => {
    if (!id.startsWith(HOST) || !id.includes('://*.')) return false;
    const [itsScheme = '', wildcard = '', itsPort = ''] = hostPartsOf(id.slice(HOST.length));
    return matchesScheme(itsScheme) && matchesPort(itsPort) && sharesName(name, wildcard);
  };
}

/** What is wrong with a selector that could never match, if anything. */
export function problemWithSelector(selector: string): string | undefined {
  if (selector.length > MAX_TEXT_LENGTH) return `is longer than ${MAX_TEXT_LENGTH} characters`;
  const [kind = '', ...rest] = selector.split(':');
  if (kind.includes('*')) return undefined;
  if (rest.length === 0) return `has no kind; write kind:name, or ${quote(`*:${selector}`)} for any kind`;
  return NODE_KINDS.some((known) => known === kind)
    ? undefined
    : `has an unknown kind; ${suggest(kind, NODE_KINDS)}`;
}

export function checkSelector(selector: string): void {
  const problem = problemWithSelector(selector);
  if (problem) throw new PeerwardError('ERR_OPTIONS', `the selector ${quote(selector)} ${problem}`);
}

/** The start and the path of a selector of folders or secret files. A variable's name has no dot or slash. */
function placeOf(selector: string): { start: string; path: string } | undefined {
  const start = [FOLDER, SECRET].find((each) => selector.startsWith(each));
  const written = selector.slice(start?.length);
  if (start === undefined || written === '' || (start === SECRET && !/[./]/.test(written))) return undefined;
  return { start, path: posix.normalize(written).replace(/(?<=.)\/$/, '') };
}

/** A path or a host matches in any of its spellings. */
export function idMatcherOf(selector: string): (id: string) => boolean {
  const asWritten = matcherOf(selector);
  if (selector.startsWith(HOST)) {
    const matchesHost = hostMatcherOf(selector.slice(HOST.length));
    return (id) => asWritten(id) || (id.startsWith(HOST) && matchesHost(id.slice(HOST.length)));
  }
  const place = placeOf(selector);
  if (!place) return asWritten;
  const asTidied = matcherOf(place.start + place.path);
  return (id) => asWritten(id) || asTidied(id);
}

/** Tells whether a node covers what `selector` names. */
export function coverMatcherOf(selector: string): (id: string) => boolean {
  const path = placeOf(selector)?.path;
  return (id) => {
    if (ANY_OF_A_KIND.includes(id)) return selector.startsWith(id.slice(0, -1));
    if (path === undefined || !id.startsWith(FOLDER)) return false;
    const folder = id.slice(FOLDER.length);
    if (folder === '.') return !path.startsWith('/') && !path.startsWith('..');
    return folder === '/' || path.startsWith(`${folder}/`);
  };
}
