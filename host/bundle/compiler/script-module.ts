/**
 * Turns a script into a module for esbuild: its imports, and then a function with the rest of its text.
 * Both parts keep their lines and columns.
 * @module
 */
import type { AnyNode, ImportDeclaration, Program } from 'acorn';
import { SCRIPT_OPERATION } from '../../../shared/bundle-format.js';
import { cleanText, endOf } from '../../support/lines.js';
import { SCRIPT_FILE_NAME, scriptKindOf } from '../layout.js';
import { MIB } from '../limits.js';
import { parseScript } from '../syntax/parse.js';
import { blank, isOnlyType, placesIn } from '../syntax/tree.js';
import { type Source, withoutInputMap } from './sources.js';

const PARAMETERS = ['input', 'host'];

/** The tree of a longer script could fill the builder's heap. Such a script is built as it stands. */
const MAX_PARSED_LENGTH = MIB;
const TOO_LONG = {
  problem: `A script of more than ${MAX_PARSED_LENGTH} characters must use await import("name") in place of import`,
  offset: 0,
};

function declaresParameter(pattern: AnyNode | null): boolean {
  switch (pattern?.type) {
    case 'Identifier':
      return PARAMETERS.includes(pattern.name);
    case 'ObjectPattern':
      return pattern.properties.some(declaresParameter);
    case 'ArrayPattern':
      return pattern.elements.some(declaresParameter);
    case 'Property':
      return declaresParameter(pattern.value);
    case 'AssignmentPattern':
      return declaresParameter(pattern.left);
    case 'RestElement':
      return declaresParameter(pattern.argument);
    default:
      return false;
  }
}

/** Gives `text` with the part at each of `nodes` replaced, and `between` applied to the other parts. */
function replaceParts(
  text: string,
  nodes: AnyNode[],
  change: (part: string) => string,
  between = (part: string): string => part,
): string {
  let done = 0;
  let changed = '';
  for (const { start, end } of nodes) {
    changed += between(text.slice(done, start)) + change(text.slice(start, end));
    done = end;
  }
  return changed + between(text.slice(done));
}

/** A `var` may have a parameter's name, and starts with its value, so `const input = input.list` works too. */
function withShadowing(text: string, { body }: Program): string {
  const declarations = body.filter(
    (node) =>
      node.type === 'VariableDeclaration' && node.declarations.some(({ id }) => declaresParameter(id)),
  );
  return replaceParts(text, declarations, (part) =>
    part.replace(/^(?:const|let)/, (kind) => 'var'.padEnd(kind.length)),
  );
}

function importsIn(program: Program): ImportDeclaration[] {
  const imports = placesIn(program).flatMap(({ node }) => (node.type === 'ImportDeclaration' ? [node] : []));
  return imports.sort((a, b) => a.start - b.start);
}

function layOut(text: string, program: Program | undefined): { opening: string; body: string } {
  const openingWith = (names: string[]): string =>
    `export async function ${SCRIPT_OPERATION}(${names.join(', ')}) {`;
  if (program === undefined) return { opening: openingWith(PARAMETERS), body: text };

  const imports = importsIn(program);
  const classes = program.body.flatMap((node) =>
    node.type === 'ClassDeclaration' && !isOnlyType(node) ? [node.id] : [],
  );
  const taken = [...classes, ...imports.flatMap(({ specifiers }) => specifiers.map(({ local }) => local))];
  const opening = openingWith(
    PARAMETERS.map((name) => (taken.some((id) => id.name === name) ? `__${name}` : name)),
  );
  const body = replaceParts(withShadowing(text, program), imports, (part) => `;${blank(part.slice(1))}`);
  if (imports.length === 0) return { opening, body };
  // An import may lack its semicolon, and share its line with the next one.
  const onlyImports = replaceParts(
    text,
    imports,
    (part) => part,
    (part) => blank(part).replace(' ', ';'),
  );
  return { opening: `${onlyImports.trimEnd()}\n${opening}`, body };
}

export async function scriptSource(given: string): Promise<Source> {
  const text = cleanText(given);
  const kind = scriptKindOf(text);
  const loader = kind === 'plain' || kind === 'js' ? 'js' : 'ts';
  const parsed = text.length > MAX_PARSED_LENGTH ? TOO_LONG : await parseScript(text, loader);
  const [program, unparsed] = 'problem' in parsed ? [undefined, parsed] : [parsed, undefined];
  const { opening, body } = layOut(text, program);
  const contents = withoutInputMap(`${opening}\n${body}\n}`);
  return {
    name: SCRIPT_FILE_NAME,
    text,
    contents,
    loader,
    isOwn: true,
    linesBefore: endOf(opening).line,
    unparsed,
  };
}
