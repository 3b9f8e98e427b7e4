/**
 * Makes splitting by a regular expression fast again. Once `ses` has changed `RegExp.prototype`, V8 tries a match at
 * each character, which is ten times slower. Searching ahead finds the same pieces, as long as the pattern overrides no
 * method.
 * @module
 */
import { types } from 'node:util';

type Split = (this: RegExp, text: unknown, limit?: unknown) => (string | undefined)[];

const searchers = new WeakMap<RegExp, RegExp>();

function overridesNothing(pattern: unknown): pattern is RegExp {
  if (!types.isRegExp(pattern) || Object.getPrototypeOf(pattern) !== RegExp.prototype) return false;
  return Reflect.ownKeys(pattern).length === 1;
}

function searcherFor(pattern: RegExp): RegExp {
  let searcher = searchers.get(pattern);
  if (!searcher) {
    const flags = [...pattern.flags].filter((flag) => flag !== 'g' && flag !== 'y');
    searchers.set(pattern, (searcher = new RegExp(pattern.source, `${flags.join('')}g`)));
  }
  return searcher;
}

function splitBySearch(searcher: RegExp, text: string): (string | undefined)[] {
  const pieces: (string | undefined)[] = [];
  let pieceStart = 0;
  searcher.lastIndex = 0;
  for (let match = searcher.exec(text); match && match.index < text.length; match = searcher.exec(text)) {
    const end = match.index + match[0].length;
    if (end === pieceStart) {
      const isWide = /[uv]/.test(searcher.flags) && (text.codePointAt(end) ?? 0) > 0xffff;
      searcher.lastIndex = end + (isWide ? 2 : 1);
      continue;
    }
    pieces.push(text.slice(pieceStart, match.index));
    for (let group = 1; group < match.length; group++) pieces.push(match[group]);
    pieceStart = end;
  }
  pieces.push(text.slice(pieceStart));
  return pieces;
}

export function quickenSplit(): void {
  const nativeSplit = Reflect.get(RegExp.prototype, Symbol.split) as Split;
  const { [Symbol.split]: value } = {
    [Symbol.split](this: RegExp, text: unknown, limit?: unknown) {
      const isUsual =
        typeof text === 'string' && text !== '' && limit === undefined && overridesNothing(this);
      return isUsual ? splitBySearch(searcherFor(this), text) : nativeSplit.call(this, text, limit);
    },
  };
  Object.defineProperty(RegExp.prototype, Symbol.split, { value });
}
