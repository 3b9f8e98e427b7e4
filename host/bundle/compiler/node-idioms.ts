/**
 * Rewrites what packages write for Node, and esbuild cannot bundle, to what it can. Every line keeps its number.
 * @module
 */
import { refusedBuiltInNamed } from './import-rules.js';
import { IMPORT_META, STAND_IN_PREFIX } from './stubs.js';
import { type FoundImport, importsIn, isAt, isMember, isString, type Token, tokensOf } from './tokens.js';

interface Edit {
  start: number;
  end: number;
  text: string;
}

const META_NAME = '__peerward_meta';

const MAY_NEED_EDITS =
  /\bimport\.meta\b|\bcreateRequire\b|\b(?:require|import)\s*\(\s*(?:`|["'][^"'\n]*["']\s*\+)/;
const REQUIRED_NAME = /\brequire\s*\(\s*["']([\w:/]+)["']/g;

function replace(first: Token, text: string, last = first): Edit {
  return { start: first.start, end: last.start + last.text.length, text };
}

function insert(start: number, text: string): Edit {
  return { start, end: start, text };
}

function applyEdits(code: string, edits: Edit[]): string {
  let edited = '';
  let done = 0;
  for (const { start, end, text } of edits.sort((a, b) => a.start - b.start)) {
    const lineBreaks = code.slice(start, end).replace(/[^\n]/g, '');
    edited += code.slice(done, start) + text + lineBreaks;
    done = end;
  }
  return edited + code.slice(done);
}

/** Whether the file exports a variable named `require`, which must then keep its name. */
function exportsRequire(tokens: Token[]): boolean {
  let isInExportList = false;
  return tokens.some(({ text }, index) => {
    if (text === '{' || text === '}') isInExportList = isAt(tokens, index - 1, 'export', '{');
    return (
      text === 'require' &&
      (isInExportList || (isAt(tokens, index - 2, 'export') && isAt(tokens, index + 1, '=')))
    );
  });
}

/** Turns each literal call of a function from `createRequire(import.meta.url)` into a plain `require`. */
function createRequireEdits(tokens: Token[]): Edit[] {
  const edits: Edit[] = [];
  const names = new Set<string>();
  tokens.forEach(({ text }, index) => {
    if (!/^_*createRequire(?:\$?\d+)?$/.test(text) || !isAt(tokens, index + 1, '(')) return;
    const start = isMember(tokens, index) ? index - 2 : index;
    const isForThisFile = isAt(tokens, index + 2, 'import', '.', 'meta', '.', 'url', ')');
    if (isForThisFile && isAt(tokens, index + 8, '(') && isString(tokens[index + 9]))
      edits.push(replace(tokens[start]!, 'require', tokens[index + 7]));
    else if (isForThisFile && isAt(tokens, start - 1, '=')) {
      const variable = tokens[start - 2]!;
      if (variable.text !== 'require') names.add(variable.text);
      // esbuild follows `require` only where no variable has that name.
      else if (/^(?:const|let|var)$/.test(tokens[start - 3]?.text ?? '') && !exportsRequire(tokens))
        edits.push(replace(variable, '__peerward_require'));
    }
  });
  const calls = tokens.filter(
    ({ text }, index) =>
      names.has(text) &&
      !isMember(tokens, index) &&
      isAt(tokens, index + 1, '(') &&
      isString(tokens[index + 2]),
  );
  return [...edits, ...calls.map((callee) => replace(callee, 'require'))];
}

/** A package that catches the failure of a `require` has its own plan for it, and gets no stand-in. */
function requiresWithStandIn(tokens: Token[]): FoundImport[] {
  return importsIn(tokens).filter(
    ({ kind, literal, specifier }) =>
      kind === 'require-call' && !literal.isGuarded && refusedBuiltInNamed(specifier),
  );
}

/** esbuild fails on a pattern, such as `require("./" + name)`. Any other computed name throws only if it runs. */
function patternEdits(tokens: Token[]): Edit[] {
  return tokens.flatMap((token, index) => {
    const isFirstArgument = isAt(tokens, index - 2, 'require', '(') || isAt(tokens, index - 2, 'import', '(');
    if (!isFirstArgument || isMember(tokens, index - 2)) return [];
    const isSum = isString(token) && isAt(tokens, index + 1, '+');
    const isTemplate = token.text === '`' && isAt(tokens, index + 2, '${');
    return isSum || isTemplate ? [insert(token.start, 'String() + ')] : [];
  });
}

function importMetaEdits(tokens: Token[]): Edit[] {
  return tokens.flatMap((token, index) =>
    isAt(tokens, index, 'import', '.', 'meta') && !isMember(tokens, index)
      ? [replace(token, META_NAME, tokens[index + 2])]
      : [],
  );
}

/** The requires of refused Node modules for which a CommonJS file gets stand-ins. */
export function standInsOf(code: string): FoundImport[] {
  const mayHaveAny = [...code.matchAll(REQUIRED_NAME)].some(([, name = '']) => refusedBuiltInNamed(name));
  return mayHaveAny ? requiresWithStandIn(tokensOf(code)) : [];
}

export function withPlainRequires(code: string): string {
  return code.includes('createRequire') ? applyEdits(code, createRequireEdits(tokensOf(code))) : code;
}

/** Returns `given` itself if it needs no change. */
export function rewriteNodeIdioms(given: string): string {
  if (!MAY_NEED_EDITS.test(given)) return given;
  const code = withPlainRequires(given);
  const tokens = tokensOf(code);
  const metaEdits = importMetaEdits(tokens);
  // In any other file, `require` may be the package's own function, as in the output of Browserify.
  const standIns = code === given ? [] : requiresWithStandIn(tokens);
  const standInEdits = standIns.map(({ literal }) => insert(literal.start + 1, STAND_IN_PREFIX));
  const edited = applyEdits(code, [...standInEdits, ...patternEdits(tokens), ...metaEdits]);
  return metaEdits.length === 0 ? edited : `${edited}\n;import ${META_NAME} from "${IMPORT_META}";\n`;
}
