/**
 * Walks a script's syntax tree, without recursion, and blanks parts of its text.
 * @module
 */
import type { AnyNode, Program } from 'acorn';

/** A node, and where it stands. */
export interface Place<Node extends AnyNode = AnyNode> {
  node: Node;
  parent: Place | undefined;
  /** The field of the parent that holds the node. */
  key: string;
}

const TYPE_FIELDS = new Set([
  'typeAnnotation',
  'typeArguments',
  'typeParameters',
  'superTypeParameters',
  'returnType',
  'implements',
]);

const TYPE_DECLARATIONS = new Set([
  'TSInterfaceDeclaration',
  'TSTypeAliasDeclaration',
  'TSDeclareFunction',
  'TSIndexSignature',
]);

function isNode(value: unknown): value is AnyNode {
  return typeof value === 'object' && value !== null && typeof (value as AnyNode).type === 'string';
}

/** Whether TypeScript leaves nothing of the node. */
export function isOnlyType(node: AnyNode): boolean {
  return TYPE_DECLARATIONS.has(node.type) || (node as { declare?: boolean }).declare === true;
}

/** Every node that is not part of a type. A parent comes before its children. */
export function placesIn(program: Program): Place[] {
  const places: Place[] = [{ node: program, parent: undefined, key: '' }];
  for (const parent of places) {
    if (isOnlyType(parent.node)) continue;
    for (const key in parent.node) {
      const field = parent.node[key as keyof AnyNode] as unknown;
      if (typeof field !== 'object' || TYPE_FIELDS.has(key)) continue;
      if (isNode(field)) places.push({ node: field, parent, key });
      if (!Array.isArray(field)) continue;
      for (const node of field) if (isNode(node)) places.push({ node, parent, key });
    }
  }
  return places;
}

/** The types between the brackets of `f<A, B>(x)`, if the node has such brackets. */
export function typeArgumentsOf(node: AnyNode): AnyNode[] | undefined {
  return (node as { typeArguments?: { params: AnyNode[] } }).typeArguments?.params;
}

/** White space of the same lines and columns. */
export function blank(text: string): string {
  return text.replace(/[^\n\u2028\u2029]+/g, (run) => ' '.repeat(run.length));
}
