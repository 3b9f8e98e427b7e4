/**
 * Reads how one of the author's files uses its default imports. Node and TypeScript disagree on what the default
 * import of compiled CommonJS is, and the use shows which of the two the author had in mind.
 * @module
 */
import { importsIn, isAt, isMember, type Token, tokensOf } from './tokens.js';

export interface DefaultUse {
  /** The members that the file reads from the import. */
  members: string[];
  isCalled: boolean;
}

const NAME = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;

/** The keys of the pattern that closes at `end`, as in `{ a, b: c }`. */
function keysOfPattern(tokens: Token[], end: number): string[] {
  const keys: string[] = [];
  let depth = 0;
  for (let index = end; index > 0; index--) {
    const { text } = tokens[index]!;
    if (text === '}') depth++;
    if (text === '{' || text === '${') depth--;
    if (depth === 0) break;
    if (depth === 1 && (isAt(tokens, index - 1, '{') || isAt(tokens, index - 1, ','))) keys.push(text);
  }
  return keys;
}

function noteUse(tokens: Token[], index: number, use: DefaultUse): void {
  const isConstructed = isAt(tokens, index - 1, 'new') || isAt(tokens, index - 1, 'extends');
  if (isMember(tokens, index + 2)) use.members.push(tokens[index + 2]?.text ?? '');
  else if (isConstructed || isAt(tokens, index + 1, '(')) use.isCalled = true;
  else if (isAt(tokens, index - 2, '}', '=')) use.members.push(...keysOfPattern(tokens, index - 2));
}

/** By specifier, for the default imports whose members are read. */
export function defaultUsesIn(code: string): Map<string, DefaultUse> {
  const tokens = tokensOf(code);
  const literals = importsIn(tokens).filter(({ kind }) => kind === 'import-statement');
  const byName = new Map<string, DefaultUse>();
  const bySpecifier = new Map<string, DefaultUse>();
  let next = 0;
  tokens.forEach(({ text, start }, index) => {
    while ((literals[next]?.literal.start ?? Infinity) < start) next++;
    const specifier = literals[next]?.specifier;
    const endsName = isAt(tokens, index + 1, 'from') || isAt(tokens, index + 1, ',');
    if (specifier === undefined || !endsName || !isAt(tokens, index - 1, 'import')) return;
    const use = bySpecifier.get(specifier) ?? { members: [], isCalled: false };
    bySpecifier.set(specifier, use);
    byName.set(text, use);
  });
  tokens.forEach(({ text }, index) => {
    const use = byName.get(text);
    if (use !== undefined && !isMember(tokens, index)) noteUse(tokens, index, use);
  });
  for (const [specifier, use] of bySpecifier) {
    use.members = [...new Set(use.members)].filter((member) => NAME.test(member));
    if (use.members.length === 0) bySpecifier.delete(specifier);
  }
  return bySpecifier;
}
