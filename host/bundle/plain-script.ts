/**
 * Lets a plain JavaScript script run where esbuild is not installed. `wrapScript` takes only a quick look, and asks
 * for a build of any script that might need one, even for the word "import" in a comment. This file looks closely.
 * @module
 */
import type * as Acorn from 'acorn';
import { lazily, loadPackage } from '../support/lazy-load.js';
import { wrapScript } from './stored.js';

/** A script is parsed on the application's thread, so a longer one is left to need esbuild. */
const MAX_PARSED_LENGTH = 256 * 1024;

const OPENING = new Set(['(', '[', '{', '${']);
const CLOSING = new Set([')', ']', '}']);

/** None of these can stand between the brackets of type arguments. */
const NOT_IN_TYPES = new Set([';', '&&', '||']);

const LINE_BREAK = /[\r\n\u2028\u2029]/;

const loadAcorn = lazily(() => loadPackage<typeof Acorn>('acorn'));

interface Word {
  /** Empty for the text in a template. */
  text: string;
  startsLine: boolean;
}

/** The tokens of `code`, or nothing if it is not JavaScript. */
async function wordsOf(code: string): Promise<Word[] | undefined> {
  const { parse, tokTypes } = await loadAcorn();
  const tokens: Acorn.Token[] = [];
  try {
    parse(code, { ecmaVersion: 'latest', onToken: tokens });
  } catch {
    return undefined;
  }
  return tokens.map(({ type, start, end }, index) => ({
    text: type === tokTypes.template || type === tokTypes.invalidTemplate ? '' : code.slice(start, end),
    startsLine: LINE_BREAK.test(code.slice(tokens[index - 1]?.end ?? 0, start)),
  }));
}

function loadsModule(words: Word[]): boolean {
  return words.some(({ text }, index) => {
    if (text !== 'import' && text !== 'require') return false;
    return words[index + 1]?.text === '(' && words[index - 1]?.text !== '.';
  });
}

/** TypeScript's `f<T>(x)` is valid JavaScript too, where it is two comparisons. */
function mayHaveTypeArguments(words: Word[]): boolean {
  const outer: boolean[] = [];
  let isAfterLess = false;
  for (const [index, { text }] of words.entries()) {
    if (OPENING.has(text)) outer.push(isAfterLess);
    if (OPENING.has(text) || NOT_IN_TYPES.has(text)) isAfterLess = false;
    else if (CLOSING.has(text)) isAfterLess = outer.pop() ?? false;
    else if (/^<+$/.test(text)) isAfterLess = true;
    else if (isAfterLess && /^>+$/.test(text)) {
      const next = words[index + 1];
      if (next?.startsLine || next?.text === '(' || next?.text === '`') return true;
    }
  }
  return false;
}

/** The script's bundle, unless the script needs a build. */
export async function bundleIfPlain(script: string): Promise<string | undefined> {
  if (script.length > MAX_PARSED_LENGTH) return undefined;
  const { bundle } = wrapScript(script);
  const words = await wordsOf(bundle);
  return words && !loadsModule(words) && !mayHaveTypeArguments(words) ? bundle : undefined;
}
