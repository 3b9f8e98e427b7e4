/**
 * Reads what esbuild does not report from a file's tokens: its first directive, and where it imports what.
 * @module
 */
import { type Token as AcornToken, tokenizer } from 'acorn';

export interface Token {
  /** The token as written. */
  text: string;
  start: number;
  /** Whether it lies in the block of a `try`. */
  isGuarded: boolean;
  /** Whether it plainly lies outside every block and function. */
  isTopLevel: boolean;
}

export interface FoundImport {
  specifier: string;
  kind: 'import-statement' | 'dynamic-import' | 'require-call';
  /** The string that holds the specifier. */
  literal: Token;
}

function* readTokens(code: string): Generator<AcornToken> {
  try {
    yield* tokenizer(code, { ecmaVersion: 'latest', allowHashBang: true });
  } catch {
    // The rest is not JavaScript. If it is no other language that esbuild reads either, esbuild says so.
  }
}

export function asksForStrictMode(code: string): boolean {
  const [first] = readTokens(code);
  return first !== undefined && /^(["'])use strict\1$/.test(code.slice(first.start, first.end));
}

export function tokensOf(code: string): Token[] {
  const tokens: Token[] = [];
  // For each open brace, whether what it holds is guarded.
  const braces: boolean[] = [];
  let mayBeInArrow = false;
  for (const { start, end, type } of readTokens(code)) {
    const isGuarded = braces.at(-1) ?? false;
    if (type.label === '{' || type.label === '${') braces.push(isGuarded || tokens.at(-1)?.text === 'try');
    if (type.label === '}') braces.pop();
    // The text of a template must not be taken for code.
    const text = type.label === 'template' ? ` ${code.slice(start, end)}` : code.slice(start, end);
    if (braces.length === 0 && /^(?:=>|;|const|let|var)$/.test(text)) mayBeInArrow = text === '=>';
    tokens.push({ text, start, isGuarded, isTopLevel: braces.length === 0 && !mayBeInArrow });
  }
  return tokens;
}

/** Whether the tokens from `index` on are `texts`. */
export function isAt(tokens: Token[], index: number, ...texts: string[]): boolean {
  return texts.every((text, offset) => tokens[index + offset]?.text === text);
}

export function isMember(tokens: Token[], index: number): boolean {
  return isAt(tokens, index - 1, '.') || isAt(tokens, index - 1, '?.');
}

export function isString(token: Token | undefined): token is Token {
  return token !== undefined && /^["']/.test(token.text);
}

function kindOfImportAt(tokens: Token[], literal: number): FoundImport['kind'] | undefined {
  if (isAt(tokens, literal - 1, 'from') || isAt(tokens, literal - 1, 'import')) return 'import-statement';
  if (isMember(tokens, literal - 2) || !isAt(tokens, literal + 1, ')')) return undefined;
  if (isAt(tokens, literal - 2, 'require', '(')) return 'require-call';
  return isAt(tokens, literal - 2, 'import', '(') ? 'dynamic-import' : undefined;
}

/** Every import by a literal name, including those in code that can never run. */
export function importsIn(tokens: Token[]): FoundImport[] {
  return tokens.flatMap((literal, index) => {
    const kind = isString(literal) ? kindOfImportAt(tokens, index) : undefined;
    return kind === undefined ? [] : [{ specifier: literal.text.slice(1, -1), kind, literal }];
  });
}
