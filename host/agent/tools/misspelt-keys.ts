/**
 * Finds a misspelt key in a tool's input. Most schemas ignore a key that they do not know, so `dry_run` in place of
 * `dryRun` would pass, and the tool would do the real thing.
 * @module
 */
import { distance } from 'fastest-levenshtein';
import { isRecord, quote } from '../../../shared/options.js';
import type { Issue } from './json-schema.js';

/** The search runs on the application's thread. It visits so many values and compares so many pairs of keys. */
const MAX_STEPS = 100_000;

/** Shorter keys that differ by one letter, such as `to` and `top`, are often different words. */
const MIN_TYPO_LENGTH = 5;
const MAX_KEY_LENGTH = 64;

function lettersOf(key: string): string {
  return key.slice(0, MAX_KEY_LENGTH).toLowerCase().replace(/[-_ ]/g, '');
}

function isMisspelling(key: string, known: string): boolean {
  const [typed, meant] = [lettersOf(key), lettersOf(known)];
  return typed === meant || (meant.length >= MIN_TYPO_LENGTH && distance(typed, meant) === 1);
}

export function findMisspeltKey(input: unknown, rootSchema: unknown): Issue | undefined {
  const waiting = [{ value: input, schema: rootSchema, path: [] as PropertyKey[] }];
  let steps = 0;
  for (const { value, schema, path } of waiting) {
    if (!isRecord(schema) || typeof value !== 'object' || value === null || ArrayBuffer.isView(value))
      continue;
    const properties = isRecord(schema.properties) ? schema.properties : {};
    const takesAnyKey = Boolean(schema.additionalProperties ?? schema.patternProperties);
    const absent = takesAnyKey ? [] : Object.keys(properties).filter((known) => !Object.hasOwn(value, known));
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      if ((steps += 1 + absent.length) > MAX_STEPS) return undefined;
      const isKnown = typeof key === 'number' || Object.hasOwn(properties, key);
      const meant = isKnown ? undefined : absent.find((known) => isMisspelling(key, known));
      if (meant)
        return { path: [...path, key], message: `There is no such field; did you mean ${quote(meant)}?` };
      const inner = typeof key === 'number' ? schema.items : properties[key];
      if (isKnown) waiting.push({ value: Reflect.get(value, key), schema: inner, path: [...path, key] });
    }
  }
  return undefined;
}
