/**
 * Parses text into a tree of YAML nodes. JSON is parsed the same way, which gives it line numbers too.
 * @module
 */
import { Composer, Lexer, Parser, type CST, type ErrorCode, type ParsedNode } from 'yaml';
import type { SourceText } from './source-text.js';

/** Mappings and lists within each other. The library builds its tree by recursion. */
export const MAX_DEPTH = 32;

export const TOO_DEEP = `the document is nested more than ${MAX_DEPTH} deep`;

/** Besides the open collections, the parser's stack holds the document and a scalar. */
const MAX_STACK = MAX_DEPTH + 2;

const QUOTE_IT = 'put the value in quotes';

/** The library's own messages are not used, since some of them quote the text. */
const SYNTAX_PROBLEMS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts an escape; write two, or use / in a path',
  BAD_INDENT: 'the indentation does not match the lines above, or a bracket is not closed',
  BAD_SCALAR_START: `a value cannot start with this character; ${QUOTE_IT}`,
  BLOCK_AS_IMPLICIT_KEY: `a field starts inside a value; check the indentation, or ${QUOTE_IT}`,
  MISSING_CHAR: 'a colon and a space, a comma, or a closing quote or bracket is missing here or just before',
  MULTILINE_IMPLICIT_KEY:
    'a name runs over several lines; check the colon, the space after it and the indentation',
  NON_STRING_KEY: "a field's name must be plain text",
  TAB_AS_INDENT: 'a tab cannot indent YAML; use spaces',
  TAG_RESOLVE_FAILED: `YAML tags are not supported; ${QUOTE_IT}`,
};

const JSON_PROBLEMS: Partial<Record<ErrorCode, string>> = {
  TAG_RESOLVE_FAILED: 'this is not JSON; text needs double quotes, and there are no comments',
};

/** Recognises mistakes from pasting text out of a web page, which the parser's own error would not explain. */
function pastingProblem({ text }: SourceText, offset: number): string | undefined {
  const [line = ''] = text.slice(text.lastIndexOf('\n', offset) + 1).split('\n', 1);
  if (line.startsWith('```')) return 'this is a Markdown fence; remove it, and the one that closes it';
  if (/^\s*\/[/*]/.test(line))
    return 'this looks like a comment; JSON has none, and those of YAML start with #';
  return line.includes('\u00A0') ? 'the line has a no-break space; type a plain one' : undefined;
}

function* tokensOf(source: SourceText): Generator<CST.Token> {
  const parser = new Parser(source.lines.addNewLine);
  for (const lexeme of new Lexer().lex(source.text)) {
    const { offset } = parser;
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_STACK) throw source.refuse(offset, TOO_DEEP);
  }
  yield* parser.end();
}

/** Only the first mistake of syntax is reported, since the rest mostly follow from it. */
export function parseTree(source: SourceText): ParsedNode | null {
  const isJson = /\.json$/i.test(source.file);
  const composer = new Composer({
    schema: isJson ? 'json' : 'core',
    resolveKnownTags: false,
    stringKeys: true,
    // The library's check takes quadratic time. `valueOf` makes its own.
    uniqueKeys: false,
  });
  const [document, second] = composer.compose(tokensOf(source), true, source.text.length);
  const mistake = document?.errors[0] ?? document?.warnings[0];
  if (mistake) {
    const known = (isJson ? JSON_PROBLEMS[mistake.code] : undefined) ?? SYNTAX_PROBLEMS[mistake.code];
    const other = `this is not valid ${isJson ? 'JSON' : 'YAML'}; check the punctuation and indentation`;
    throw source.refuse(mistake.pos[0], pastingProblem(source, mistake.pos[0]) ?? known ?? other);
  }
  if (second) throw source.refuse(second.range[0], 'a second document starts here; keep one in a file');
  return document?.contents ?? null;
}
