/**
 * Finds where a module might change an object that it has named.
 * @module
 */
import type { AnyNode, Identifier, Program } from 'acorn';
import { isRecord } from '../../../../shared/options.js';

/** Where a name is not a use of a variable, or is one that changes nothing: a call, a test or a declaration. */
const READ_ONLY_ROLES = new Set([
  'BinaryExpression.left',
  'BinaryExpression.right',
  'CallExpression.callee',
  'ExportSpecifier.exported',
  'MemberExpression.property',
  'Property.key',
  'UnaryExpression.argument',
  'VariableDeclarator.id',
]);

function isNode(value: unknown): value is AnyNode {
  return isRecord(value) && typeof value.type === 'string';
}

/** By name. Scopes are not told apart, which can only make it find too many. */
export function referencesIn(program: Program): Map<string, Identifier[]> {
  const references = new Map<string, Identifier[]>();
  const waiting: [AnyNode, boolean][] = [[program, false]];
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const [node, isReadOnly] = next;
    if (node.type === 'Identifier' && !isReadOnly) {
      if (!references.has(node.name)) references.set(node.name, []);
      references.get(node.name)!.push(node);
    }
    for (const [field, value] of Object.entries(node)) {
      const role = `${node.type}.${field}`;
      const isChildReadOnly = role === 'MemberExpression.object' ? isReadOnly : READ_ONLY_ROLES.has(role);
      for (const child of [value as unknown].flat())
        if (isNode(child)) waiting.push([child, isChildReadOnly]);
    }
  }
  return references;
}
