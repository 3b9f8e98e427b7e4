/**
 * Removes secrets that are known by their shape: private keys, issuers' tokens and passwords in URLs.
 * @module
 */
import { REDACTED } from '../../../shared/reason.js';

const KEY_LABEL = '[A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----';

/** What a key's lines hold, with the quotes, marks and file names that may stand around them. Code holds more. */
const IN_BLOCK = String.raw`[\w\s+/=\\:,."'#<>|-]`;

/** Code that only names the first line has no base64 after it. A block that never ends runs as far as it can. */
const KEY_BLOCK = new RegExp(
  String.raw`-----BEGIN ${KEY_LABEL}(?=${IN_BLOCK}{0,200}?(?:(?<![A-Za-z\d+/])[A-Za-z\d+/]{32}|-----END |$))` +
    `${IN_BLOCK}*?(?:-----END ${KEY_LABEL}|(?!${IN_BLOCK}))`,
  'g',
);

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

/** A slash may be in the password, unless what precedes it is a port, or another URL starts there. */
const URL_PASSWORD = /(:\/\/[^\s/:@"']*:)(?:[^\s/"']+|(?!\d*\/)(?:(?!:\/\/)[^\s"'@]){1,128})(?=@)/g;
const URL_TOKEN = /(https?:\/\/)[\w-]{20,}(?=@)/g;
const SPLIT_URL_PASSWORD = /(:\/\/[^\s/:@"']*:)[^\s/"']+$/;

/** Enough to hold the start of any token that is too short to be known, or a password with its user. */
const SPLIT_LENGTH = 256;

export function redactShapes(text: string): string {
  const withoutTokens = text.replace(KEY_BLOCK, REDACTED).replace(TOKEN, REDACTED);
  if (!text.includes('@')) return withoutTokens;
  return withoutTokens.replace(URL_PASSWORD, `$1${REDACTED}`).replace(URL_TOKEN, `$1${REDACTED}`);
}

/** For a text that was cut, and so may end in the first part of a secret. */
export function redactSplitShape(text: string): string {
  const end = text.slice(-SPLIT_LENGTH).replace(SPLIT_TOKEN, REDACTED);
  return text.slice(0, -SPLIT_LENGTH) + end.replace(SPLIT_URL_PASSWORD, `$1${REDACTED}`);
}
