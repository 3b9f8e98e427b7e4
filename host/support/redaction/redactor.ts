/**
 * Takes secrets out of text. Text that people read also loses what looks like a credential. Data that a peer
 * computes with loses only the configured secrets, since a wrong guess would corrupt it.
 * @module
 */
import { Buffer } from 'node:buffer';
import { aListOf, aText, type Rules } from '../../../shared/options.js';
import { boundReason, REDACTED, TRUNCATION_MARK } from '../../../shared/reason.js';
import { changeAroundCuts, isLongEnoughToBeCut, startOf } from './cuts.js';
import { isNoSecret, redactFields } from './fields.js';
import { redactFlagsAndTags } from './flags-and-tags.js';
import { isSensitiveKey } from './keys.js';
import { hideLastCharacters, Literals, spellingsOf } from './literals.js';
import { redactShapes, redactSplitShape } from './shapes.js';

/** Text to replace with `[REDACTED]` in logs and errors, in addition to anything that looks like a credential. */
export interface RedactionPolicy {
  /** Secret values. Their JSON-escaped and URL-encoded forms are removed too. At most 256. */
  secrets?: readonly string[] | undefined;
  /** Other strings to remove. They are matched as plain text, in exact letter case. At most 256. */
  patterns?: readonly string[] | undefined;
}

/** Of secrets, and again of patterns. Each costs one search of a text that holds any. */
export const MAX_LITERALS = 256;
export const MAX_PATTERN_LENGTH = 1024;

export const REDACTION_RULES: Rules<RedactionPolicy> = {
  secrets: aListOf(aText(64 * 1024), MAX_LITERALS),
  patterns: aListOf(aText(MAX_PATTERN_LENGTH), MAX_LITERALS),
};

// eslint-disable-next-line no-control-regex -- a terminal's codes begin with ESC
const COLOUR = /\u001b\[[\d;]{0,64}[mK]/g;

/** Removing one secret can expose another. A text that still changes after this many rounds is redacted whole. */
const MAX_ROUNDS = 4;

/** Every field, URL and known token has one of these, so most short texts need no closer look. */
const MAY_HOLD_CREDENTIAL = /[^][:=,_.>-]|AIza|A[KS]IA|eyJ|Bearer/;

function removeCredentialsOnce(text: string): string {
  const shaped = changeAroundCuts(text, (part) => redactSplitShape(redactShapes(part)), redactShapes);
  const wasCut = shaped.endsWith(TRUNCATION_MARK);
  const body = wasCut ? shaped.slice(0, -TRUNCATION_MARK.length) : shaped;
  return redactFlagsAndTags(redactFields(body, wasCut), wasCut) + (wasCut ? TRUNCATION_MARK : '');
}

/** Removes what looks like a credential, by its shape or by the name before it. */
function removeCredentials(text: string): string {
  if (!MAY_HOLD_CREDENTIAL.test(text)) return text;
  let current = text;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const next = removeCredentialsOnce(current);
    if (next === current) return current;
    current = next;
  }
  return REDACTED;
}

export class Redactor {
  readonly #literals: Literals;
  /** Secrets made of digits, as numbers: with leading zeros dropped, and rounded if they are long. */
  readonly #numbers: ReadonlySet<number>;

  constructor({ secrets = [], patterns = [] }: RedactionPolicy = {}) {
    this.#literals = new Literals([...secrets.flatMap(spellingsOf), ...patterns]);
    this.#numbers = new Set(this.#literals.texts.filter((text) => /^\d+$/.test(text)).map(Number));
  }

  /** Returns a redactor that also removes what `policy` names. */
  with({ secrets = [], patterns = [] }: RedactionPolicy): Redactor {
    if (secrets.length + patterns.length === 0) return this;
    return new Redactor({ secrets, patterns: [...this.#literals.texts, ...patterns] });
  }

  /** For data that a peer computes with. If `wasCut`, then `text` ends with the mark of a cut. */
  removeConfigured(text: string, wasCut = false): string {
    if (this.#literals.texts.length === 0) return text;
    const remove = (body: string): string =>
      wasCut ? hideLastCharacters(this.#literals.removeBeforeCut(body)) : this.#literals.remove(body);
    const body = wasCut ? text.slice(0, -TRUNCATION_MARK.length) : text;
    const redacted = remove(body);
    // Colours stay, unless they stand inside a secret.
    const plain = redacted.replace(COLOUR, '');
    const result = plain !== redacted && this.#literals.remove(plain) !== plain ? remove(plain) : redacted;
    return wasCut ? result + TRUNCATION_MARK : result;
  }

  isConfigured(number: number): boolean {
    return this.#numbers.has(number) || this.#literals.areIn(String(number));
  }

  /**
   * For text that people read. A secret that a cut has split goes too. `wasCut` says that the mark at the end
   * of `text` is known to be that of a cut.
   */
  redact(text: string, wasCut = false): string {
    const plain = text.includes('\u001b') ? text.replace(COLOUR, '') : text;
    const redacted =
      this.#literals.texts.length === 0 ? removeCredentials(plain) : this.#removeAll(plain, wasCut);
    // Colour codes can separate a name from its value, so they are dropped from a text that has a secret.
    return redacted === plain ? text : redacted;
  }

  /** Takes time in proportion to `maxBytes`, however long `text` is. */
  redactAndCut(text: string, maxBytes: number): { text: string; truncated: boolean } {
    const [start, wasCut] = startOf(text, maxBytes);
    const redacted = this.redact(start, wasCut);
    const cut = boundReason(redacted, maxBytes);
    return { text: cut, truncated: wasCut || cut !== redacted };
  }

  /** The same, for data that a peer computes with. */
  removeConfiguredAndCut(text: string, maxBytes: number): string {
    return boundReason(this.removeConfigured(...startOf(text, maxBytes)), maxBytes);
  }

  /** A copy of an object's fields, with their names and values redacted, and the sensitive ones hidden. */
  redactEntries(entries: [string, unknown][]): [string, unknown][] {
    const repeats = new Map<string, number>();
    return entries.map(([name, value]) => {
      const shownValue = this.#redactValue(value, isSensitiveKey(name));
      const shownName = this.redact(name);
      if (!shownName.includes(REDACTED)) return [shownName, shownValue];
      // Names that differed only in their secrets are numbered, so that neither field replaces the other.
      const count = (repeats.get(shownName) ?? 0) + 1;
      repeats.set(shownName, count);
      return [count === 1 ? shownName : `${shownName} (${count})`, shownValue];
    });
  }

  #redactValue(value: unknown, isSensitive: boolean): unknown {
    if (value === null || typeof value === 'boolean' || value === undefined) return value;
    if (isSensitive && !(typeof value === 'string' && isNoSecret(value))) return REDACTED;
    if (typeof value === 'string') return this.redact(value);
    if (typeof value === 'number') return this.isConfigured(value) ? REDACTED : value;
    if (Array.isArray(value)) return value.map((item) => this.#redactValue(item, false));
    if (value instanceof Uint8Array)
      return this.#literals.areIn(Buffer.from(value).toString()) ? REDACTED : value;
    return Object.fromEntries(this.redactEntries(Object.entries(value)));
  }

  #removeAll(text: string, wasCut: boolean): string {
    const literals = this.#literals;
    const end = text.length - TRUNCATION_MARK.length;
    const removeBeforeCut = (part: string, cutAt: number): string => {
      const shown = literals.removeBeforeCut(part);
      return (wasCut && cutAt === end) || isLongEnoughToBeCut(part) ? hideLastCharacters(shown) : shown;
    };
    const withoutLiterals = changeAroundCuts(text, removeBeforeCut, (rest) => literals.remove(rest));
    const redacted = removeCredentials(withoutLiterals);
    if (redacted === text) return text;
    // Redaction can make the text before a mark longer, and a second redaction must find nothing to do.
    return changeAroundCuts(redacted, (part) =>
      isLongEnoughToBeCut(part) ? hideLastCharacters(part) : part,
    );
  }
}
