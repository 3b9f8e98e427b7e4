/**
 * Reads declaration files, and cuts declarations out of their text.
 * @module
 */
import { readFileSync } from 'node:fs';
import ts from 'typescript';

/** What `probe.js` finds in a peer. */
export interface Inventory {
  globals: string[];
  statics: Record<string, string[]>;
  instances: Record<string, string[]>;
  modules: Record<string, string[]>;
  cryptoConstants: string[];
}

/** Gives the text that replaces a node, or `undefined` to keep the node and look inside it. */
export type Rewrite = (node: ts.Node) => string | undefined;

export function parse(path: string, text = readFileSync(path, 'utf8')): ts.SourceFile {
  return ts.createSourceFile(path, text.replaceAll('\r\n', '\n'), ts.ScriptTarget.Latest, true);
}

/** The name that a statement or a member declares, unless it is computed. */
export function nameOf(node: ts.Node): string | undefined {
  if (ts.isVariableStatement(node)) return nameOf(node.declarationList.declarations[0]!);
  const name = ts.getNameOfDeclaration(node as ts.Declaration);
  return name && (ts.isIdentifier(name) || ts.isStringLiteral(name)) ? name.text : undefined;
}

export function isType(node: ts.Node): node is ts.InterfaceDeclaration | ts.TypeAliasDeclaration {
  return ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node);
}

export function statementsOf({ body }: ts.ModuleDeclaration): readonly ts.Statement[] {
  return body && ts.isModuleBlock(body) ? body.statements : [];
}

/** A node's text, with its comments. The comments of a replaced node go with it. */
export function textOf(node: ts.Node, rewrite: Rewrite = () => undefined): string {
  const replacement = rewrite(node);
  if (replacement !== undefined) return replacement && `\n${replacement}`;
  const { text } = node.getSourceFile();
  let result = '';
  let position = node.pos;
  node.forEachChild((child) => {
    result += text.slice(position, child.pos) + textOf(child, rewrite);
    position = child.end;
  });
  return result + text.slice(position, node.end);
}
