/**
 * Removes what looks like a credential, by its shape or by the name before it.
 * @module
 */
import { TRUNCATION_MARK } from '../../../shared/reason.js';
import { changeAroundCuts } from './cuts.js';
import { redactFields } from './fields.js';
import { REDACTED } from './mark.js';
import { redactShapes, redactSplitShape } from './shapes.js';

/** Removing one secret can expose another. A text that still changes after this many rounds is redacted whole. */
const MAX_ROUNDS = 4;

/** Every field, URL and known token has one of these, so most short texts need no closer look. */
const MAY_HOLD_CREDENTIAL = /[^][:=,_.-]|AIza|A[KS]IA|eyJ|Bearer/;

function removeCredentialsOnce(text: string): string {
  const shaped = changeAroundCuts(text, (part) => redactSplitShape(redactShapes(part)), redactShapes);
  if (!shaped.endsWith(TRUNCATION_MARK)) return redactFields(shaped, false);
  return redactFields(shaped.slice(0, -TRUNCATION_MARK.length), true) + TRUNCATION_MARK;
}

export function removeCredentials(text: string): string {
  if (!MAY_HOLD_CREDENTIAL.test(text)) return text;
  let current = text;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const next = removeCredentialsOnce(current);
    if (next === current) return current;
    current = next;
  }
  return REDACTED;
}
