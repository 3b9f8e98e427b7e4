/**
 * Parses a script, as JavaScript or as TypeScript, with a bound on the work. Scripts are untrusted, and some are
 * parsed on the application's thread. Import and export statements may stand anywhere in the tree.
 * @module
 */
import type * as Acorn from 'acorn';
import type * as AcornTypeScript from '@sveltejs/acorn-typescript';
import { lazily, loadPackage } from '../../support/lazy-load.js';

export type Language = 'js' | 'ts';

export interface SyntaxProblem {
  problem: string;
  offset: number;
}

/** Most statements and expressions that may stand one inside another. The parser recurses. */
const MAX_NESTING = 500;

/**
 * A parse may take this many steps, each about the work of one token. TypeScript is parsed by trial and error, which
 * can take exponential time, and acorn compares each declared name with all the earlier ones.
 */
const BASE_STEPS = 200_000;
const STEPS_PER_CHARACTER = 3;
const NAMES_PER_STEP = 100;
/** A failed trial makes an error, and counts the lines before it. */
const STEPS_PER_ERROR = 20;
const CHARACTERS_PER_STEP = 200;

const GAP = String.raw`(?:\s|//.*\n|/\*(?:[^*]|\*(?!/))*\*/)*`;
const NAME = String.raw`[\p{ID_Continue}$]+`;
const KEY = String.raw`(?:${NAME}|"[^"\n]*"|'[^'\n]*'|\[[^\]\n]*\])`;
const KEYED = String.raw`\.\.\.|${KEY}\s*:(?!\s*(?:for|while|do|switch|if|try)\b)`;
const SHORTHAND = String.raw`(?!(?:break|continue|return|debugger)\b)${NAME}${GAP}[,}]`;

// Each starts a statement that the language would misread or refuse.
const OBJECT = new RegExp(String.raw`\{${GAP}(?:${KEYED}|${SHORTHAND})`, 'uy');
const OBJECT_AS_BRANCH = new RegExp(String.raw`\{${GAP}(?:${KEYED})`, 'uy');
const NAMELESS_FUNCTION = /(?:async\s+)?function\s*(?:\*\s*)?[(<]/y;

/** What acorn's plugins extend, and its types leave out. */
interface ParserInternals {
  input: string;
  start: number;
  end: number;
  lastTokEnd: number;
  scopeStack: Record<'var' | 'lexical' | 'functions', string[]>[];
  parse(): Acorn.Program;
  nextToken(): void;
  raise(offset: number, message: string): never;
  declareName(...inputs: unknown[]): void;
  parseStatement(context: string | null, ...inputs: unknown[]): Acorn.Node;
  parseMaybeAssign(...inputs: unknown[]): Acorn.Node;
  parseExpression(): Acorn.Expression;
  startNode(): Acorn.Node;
  finishNode(node: Acorn.Node, type: string): Acorn.Node;
}

type ParserClass = new (options: Acorn.Options, text: string) => ParserInternals;

/** Not a `SyntaxError`, which a trial would take for a reason to try something else. */
class TooComplex extends Error {}

function withBounds(Base: ParserClass): ParserClass {
  return class extends Base {
    #stepsLeft = BASE_STEPS + STEPS_PER_CHARACTER * this.input.length;
    #depth = 0;

    /** Acorn asks this. A script's top level is a function's body, where `using` is allowed. */
    get allowUsing(): boolean {
      return true;
    }

    #spend(steps: number): void {
      this.#stepsLeft -= steps;
      if (this.#stepsLeft < 0) throw new TooComplex('The script is too complex to read; simplify it');
    }

    #nested(parse: () => Acorn.Node): Acorn.Node {
      if (this.#depth === MAX_NESTING)
        throw new TooComplex(`The script is nested more than ${MAX_NESTING} deep; flatten it`);
      this.#depth++;
      try {
        return parse();
      } finally {
        this.#depth--;
      }
    }

    override nextToken(): void {
      super.nextToken();
      this.#spend(1 + (this.end - this.lastTokEnd) / CHARACTERS_PER_STEP);
    }

    override raise(offset: number, message: string): never {
      this.#spend(STEPS_PER_ERROR + offset / CHARACTERS_PER_STEP);
      return super.raise(offset, message);
    }

    override declareName(...inputs: unknown[]): void {
      for (const scope of this.scopeStack)
        this.#spend((1 + scope.var.length + scope.lexical.length + scope.functions.length) / NAMES_PER_STEP);
      super.declareName(...inputs);
    }

    override parseStatement(context: string | null, ...inputs: unknown[]): Acorn.Node {
      return this.#nested(() => super.parseStatement(context, ...inputs));
    }

    override parseMaybeAssign(...inputs: unknown[]): Acorn.Node {
      return this.#nested(() => super.parseMaybeAssign(...inputs));
    }
  };
}

/** Reads a statement such as `{ a: 1, b: 2 }` or `function () {}` as the expression that it looks like. */
function withBareExpressions(Base: ParserClass): ParserClass {
  return class extends Base {
    #isAt(pattern: RegExp): boolean {
      pattern.lastIndex = this.start;
      return pattern.test(this.input);
    }

    override parseStatement(context: string | null, ...inputs: unknown[]): Acorn.Node {
      const isBranch = Boolean(context) || this.input[this.lastTokEnd - 1] === ':';
      if (!this.#isAt(isBranch ? OBJECT_AS_BRANCH : OBJECT) && !this.#isAt(NAMELESS_FUNCTION))
        return super.parseStatement(context, ...inputs);
      const statement = Object.assign(this.startNode(), { isBare: true });
      const expression = this.parseExpression();
      return this.finishNode(Object.assign(statement, { expression }), 'ExpressionStatement');
    }
  };
}

function variantsOf(Parser: unknown): Record<'exact' | 'lenient', ParserClass> {
  const Base = Parser as ParserClass;
  return { exact: withBounds(Base), lenient: withBounds(withBareExpressions(Base)) };
}

const loadAcorn = lazily(() => loadPackage<typeof Acorn>('acorn'));

const PARSERS = {
  js: lazily(async () => variantsOf((await loadAcorn()).Parser)),
  ts: lazily(async () => {
    const { tsPlugin } = await loadPackage<typeof AcornTypeScript>('@sveltejs/acorn-typescript');
    return variantsOf((await loadAcorn()).Parser.extend(tsPlugin()));
  }),
};

function describeError(error: Error & { pos?: number }, parser: ParserInternals): SyntaxProblem {
  const { input, start, end } = parser;
  const offset = error.pos ?? start;
  const problem = error.message.replace(/ \(\d+:\d+\)$/, '');
  if (problem !== 'Unexpected token') return { problem, offset };
  if (offset >= input.trimEnd().length) return { problem: 'Unexpected end of the script', offset };
  if (input.slice(0, offset).trimEnd().endsWith('await'))
    return { problem: '"await" can be used only in an async function; mark the function async', offset };
  const token = offset === start ? input.slice(start, Math.min(end, start + 40)) : input.charAt(offset);
  return { problem: `Unexpected ${JSON.stringify(token)}`, offset };
}

/** A `lenient` parse marks with `isBare` each expression statement that needs parentheses to be one. */
export async function parseScript(
  text: string,
  language: Language,
  manner: 'exact' | 'lenient' = 'exact',
): Promise<Acorn.Program | SyntaxProblem> {
  const Parser = (await PARSERS[language]())[manner];
  const options: Acorn.Options = {
    ecmaVersion: 'latest',
    allowReturnOutsideFunction: true,
    allowAwaitOutsideFunction: true,
    allowImportExportEverywhere: true,
    allowHashBang: false,
    locations: language === 'ts',
  };
  const parser = new Parser(options, text);
  try {
    return parser.parse();
  } catch (error) {
    return describeError(error as Error, parser);
  }
}
