/**
 * Takes from TypeScript's library for web workers the globals that a peer has, less the members that it lacks.
 * @module
 */
import ts from 'typescript';
import { isType, nameOf, parse, textOf, type Inventory } from './syntax.js';

const LIBRARY = 'node_modules/typescript/lib/lib.webworker.d.ts';

function namesUsedIn(text: string): Set<string> {
  const names = new Set<string>();
  function visit(node: ts.Node): void {
    if (ts.isTypeReferenceNode(node)) names.add(node.typeName.getText());
    if (ts.isExpressionWithTypeArguments(node)) names.add(node.expression.getText());
    node.forEachChild(visit);
  }
  visit(parse('part.d.ts', text));
  return names;
}

function isLacking(member: ts.Node, { statics, instances }: Inventory): boolean {
  const name = ts.isTypeElement(member) ? nameOf(member) : undefined;
  if (name === undefined) return false;
  const { parent } = member;
  if (ts.isInterfaceDeclaration(parent)) return instances[parent.name.text]?.includes(name) === false;
  const isStatic = ts.isVariableDeclaration(parent.parent);
  return isStatic && statics[nameOf(parent.parent)!]?.includes(name) === false;
}

/** Gives the text of each of `globals`, and of each type that they need, by name. It leaves out `declared`. */
export function webDeclarations(
  globals: string[],
  declared: Set<string>,
  inventory: Inventory,
): Map<string, string> {
  const { statements } = parse(LIBRARY);
  const found = new Map<string, string>();
  const wanted = new Set(globals);
  for (const name of wanted) {
    if (declared.has(name)) continue;
    const text = statements
      .filter((statement) => nameOf(statement) === name && (isType(statement) || globals.includes(name)))
      .map((statement) => textOf(statement, (node) => (isLacking(node, inventory) ? '' : undefined)))
      .join('')
      // The first statement has the file's header above it.
      .replace(/^[^]*^\/\/\/.*$/m, '');
    if (text !== '') found.set(name, text);
    for (const used of namesUsedIn(text)) wanted.add(used);
  }
  return found;
}
