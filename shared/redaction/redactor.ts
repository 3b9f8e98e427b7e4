/**
 * The one way in which secrets are taken out of text that people will read.
 * @module
 */
import { aListOf, aText, type Rules } from '../options.js';
import { boundReason, TRUNCATION_MARK } from '../reason.js';
import { redactFields } from './fields.js';
import { isSensitiveKey } from './keys.js';
import { redactLiterals, redactSplitLiteral, spellingsOf } from './literals.js';
import { REDACTED } from './mark.js';
import { redactShapes, redactSplitShape } from './shapes.js';

export interface RedactionPolicy {
  /** Values to remove, also where they are escaped for JSON or a URL. */
  secrets?: readonly string[] | undefined;
  /** Plain text to remove. */
  patterns?: readonly string[] | undefined;
}

/** Of secrets, and again of patterns. Each costs one search of the text. */
export const MAX_LITERALS = 256;
export const MAX_PATTERN_LENGTH = 1024;

export const REDACTION_RULES: Rules<RedactionPolicy> = {
  secrets: aListOf(aText(64 * 1024), MAX_LITERALS),
  patterns: aListOf(aText(MAX_PATTERN_LENGTH), MAX_LITERALS),
};

/** Removing one secret can bare another. A text that still changes after this many rounds goes whole. */
const MAX_ROUNDS = 4;

// eslint-disable-next-line no-control-regex -- a terminal's codes begin with ESC
const COLOUR = /\u001b\[[\d;]{0,64}[mK]/g;

export class Redactor {
  readonly #literals: readonly string[];

  constructor({ secrets = [], patterns = [] }: RedactionPolicy = {}) {
    this.#literals = [...new Set([...secrets.flatMap(spellingsOf), ...patterns])].filter(
      (text) => text !== '',
    );
  }

  /** One that also removes what `policy` names. */
  with({ secrets, patterns = [] }: RedactionPolicy): Redactor {
    return new Redactor({ secrets, patterns: [...this.#literals, ...patterns] });
  }

  /** If `text` ends with the mark of a cut, a secret that the cut has split goes too. */
  redact(text: string): string {
    let current = text;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const plain = current.replace(COLOUR, '');
      const redacted = this.#redactOnce(plain);
      // Colours can part a name from its value, so a text that has a secret loses them.
      const next = redacted === plain ? current : redacted;
      if (next === current) return current;
      current = next;
    }
    return REDACTED;
  }

  redactAndCut(text: string, maxBytes: number): { text: string; truncated: boolean } {
    const redacted = this.redact(text);
    const cut = boundReason(redacted, maxBytes);
    return { text: cut, truncated: cut !== redacted };
  }

  /** A copy of a JSON value, with its texts redacted and its sensitive fields hidden. */
  redactData(value: unknown, key = ''): unknown {
    if (value === null || typeof value === 'boolean' || value === undefined) return value;
    if (isSensitiveKey(key)) return REDACTED;
    if (typeof value === 'string') return this.redact(value);
    if (typeof value !== 'object' || value instanceof Uint8Array) return value;
    if (Array.isArray(value)) return value.map((item) => this.redactData(item));
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, this.redactData(item, name)]),
    );
  }

  #redactOnce(text: string): string {
    const wasCut = text.endsWith(TRUNCATION_MARK);
    let body = redactLiterals(wasCut ? text.slice(0, -TRUNCATION_MARK.length) : text, this.#literals);
    if (wasCut) body = redactSplitLiteral(body, this.#literals);
    body = redactFields(redactShapes(body), wasCut);
    return wasCut ? redactSplitShape(body) + TRUNCATION_MARK : body;
  }
}
