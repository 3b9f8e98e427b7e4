/**
 * The ids of what can be reached, from the ways in which people write it.
 * @module
 */
import { digestOf } from '../../../shared/digest.js';
import { HIDDEN } from './types.js';

export const HOST = 'asset:host/';
export const FOLDER = 'asset:folder/';
export const COMMAND = 'asset:command/';
export const SECRET = 'secret:';
export const TOOL = 'tool:';

export const ANY = '*';
export const UNKNOWN = 'asset:unknown';
export const LEDGER = 'source:ledger';
export const EVERY_FILE = `${FOLDER}/`;

/** What a program reaches that runs with all the user's rights. */
export const EVERYTHING = [HOST + ANY, EVERY_FILE, SECRET + ANY];

const HIDDEN_DIGITS = 32;

/** Replaces text that may hold a secret, such as the path of a webhook, with a digest that can still be compared. */
export function hideText(text: string): string {
  return HIDDEN + digestOf(JSON.stringify(text)).slice(-HIDDEN_DIGITS);
}

const PLAIN_HOST = /^[\w.:[\]-]+$/;

/** Only the origin is kept. A host that is not plainly written could be any. */
export function originId(url: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  // With a slash in a password, the parser takes the user for the host.
  const isPlain = parsed && PLAIN_HOST.test(parsed.host) && !/:[^/]*@/.test(parsed.pathname);
  return HOST + (isPlain ? `${parsed.protocol}//${parsed.host}` : ANY);
}

export function hostId(written: string): string {
  if (written.includes('://')) return originId(written);
  return HOST + (PLAIN_HOST.test(written) ? written.toLowerCase() : ANY);
}

/** By the program's name alone, so that a rule about `curl` holds for `/usr/bin/curl`. */
export function commandId(program: string): string {
  const name = program.split(/[/\\]/).at(-1)!;
  return COMMAND + (name === '' || /[*$`]/.test(name) ? ANY : name);
}

const WINDOWS_PROGRAM = /^[a-z]:[/\\][^"]*?\.(?:exe|cmd|bat)\b/i;
const QUOTED = /^"([^"]*)"|^'([^']*)'/;

/** For a line that may have arguments too. If it starts by setting a variable, whose value is secret, it is any. */
export function commandLineId(written: string): string {
  const line = written.trim();
  const quoted = QUOTED.exec(line);
  const program = quoted?.[1] ?? quoted?.[2] ?? WINDOWS_PROGRAM.exec(line)?.[0] ?? line.split(/\s/, 1)[0]!;
  return commandId(program.includes('=') ? ANY : program);
}
