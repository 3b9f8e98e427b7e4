/**
 * Removes secrets that are known by their shape: private keys, issuers' tokens and passwords in URLs.
 * @module
 */
import { REDACTED } from './mark.js';

const KEY_LABEL = '[A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----';

/** A block that never ends runs to the end of the text. */
const KEY_BLOCK = new RegExp(`-----BEGIN ${KEY_LABEL}[^]*?(?:-----END ${KEY_LABEL}|$)`, 'g');

const TOKEN_PREFIXES = [
  'sk-', // OpenAI, Anthropic
  '[sr]k_(?:live|test)_|whsec_', // Stripe
  'gh[pousr]_|github_pat_',
  'glpat-',
  'xox[abeprs]-|xapp-', // Slack
  'AIza|ya29\\.', // Google
  'npm_(?![a-z]+_)|pypi-Ag|hf_(?![a-z]+_)|dop_v1_|shpat_|SG\\.',
].join('|');

/** Not in mid-word, though an escaped line break may stand before it. */
const START = String.raw`(?:(?<![\w.-])|(?<=\\[nrt]|(?:^|\n)-))`;

function tokenPattern(length: string, end: string): RegExp {
  const shapes = [
    String.raw`(?:${TOKEN_PREFIXES})[\w-]{${length}}[\w.-]*`,
    String.raw`A[KS]IA[0-9A-Z]{${length}}\w*`, // AWS
    String.raw`eyJ[\w-]{${length}}[\w.-]*`, // JSON Web Tokens
    String.raw`(?<=\bBearer )[\w.~+/=-]{${length}}[\w.~+/=-]*`,
  ];
  return new RegExp(`${START}(?:${shapes.join('|')})${end}`, 'g');
}

const TOKEN = tokenPattern('16', '');
const SPLIT_TOKEN = tokenPattern('1', '$');

const URL_PASSWORD = /(:\/\/[^\s/:@"']*:)[^\s/"']+(?=@)/g;
const SPLIT_URL_PASSWORD = /(:\/\/[^\s/:@"']*:)[^\s/"']+$/;

/** Enough to hold the start of any token that is too short to be known, or a password with its user. */
const SPLIT_LENGTH = 256;

export function redactShapes(text: string): string {
  return text.replace(KEY_BLOCK, REDACTED).replace(TOKEN, REDACTED).replace(URL_PASSWORD, `$1${REDACTED}`);
}

/** For a text that was cut, and so may end in the first part of a secret. */
export function redactSplitShape(text: string): string {
  const end = text.slice(-SPLIT_LENGTH).replace(SPLIT_TOKEN, REDACTED);
  return text.slice(0, -SPLIT_LENGTH) + end.replace(SPLIT_URL_PASSWORD, `$1${REDACTED}`);
}
