/**
 * Small questions about the nodes of a syntax tree.
 * @module
 */
import type { AnyNode, CallExpression, Function as FunctionNode } from 'acorn';

/** These leave the value of their `expression` as it is. */
const TRANSPARENT = new Set([
  'ChainExpression',
  'TSAsExpression',
  'TSSatisfiesExpression',
  'TSNonNullExpression',
  'TSTypeAssertion',
]);

export function unwrap(node: AnyNode): AnyNode {
  let inner = node;
  while (TRANSPARENT.has(inner.type)) inner = (inner as { expression: AnyNode }).expression;
  return inner;
}

export function isFunction(node: AnyNode | undefined): node is AnyNode & FunctionNode {
  return (
    node?.type === 'FunctionDeclaration' ||
    node?.type === 'FunctionExpression' ||
    node?.type === 'ArrowFunctionExpression'
  );
}

export function isNamed(node: AnyNode | undefined, name: string): boolean {
  return node?.type === 'Identifier' && node.name === name;
}

/** The name of a member or a property, if it is written out. */
export function keyOf(node: AnyNode): string | undefined {
  if (node.type !== 'MemberExpression' && node.type !== 'Property') return undefined;
  const key = node.type === 'Property' ? node.key : node.property;
  if (key.type === 'Literal') return String(key.value);
  return key.type === 'Identifier' && !node.computed ? key.name : undefined;
}

/** Whether `node` is `owner.key`, or any member of `owner` if `key` is left out. */
export function isMember(node: AnyNode, owner: string, key?: string): boolean {
  return node.type === 'MemberExpression' && isNamed(node.object, owner) && (!key || keyOf(node) === key);
}

/** A long chain may be asked about once for each use of the variable that holds it. */
const roots = new WeakMap<AnyNode, AnyNode>();

/** `a` in `a.b.c`. */
export function rootOf(node: AnyNode): AnyNode {
  let root = roots.get(node) ?? unwrap(node);
  while (root.type === 'MemberExpression') root = unwrap(root.object);
  roots.set(node, root);
  return root;
}

export interface MethodCall {
  call: CallExpression;
  owner: AnyNode;
  method: string;
}

export function asMethodCall(node: AnyNode): MethodCall | undefined {
  const call = unwrap(node);
  if (call.type !== 'CallExpression' || call.callee.type !== 'MemberExpression') return undefined;
  return { call, owner: unwrap(call.callee.object), method: keyOf(call.callee) ?? '' };
}

/** Takes `start().then(a).catch(b)` apart. */
export function promiseChainOf(node: AnyNode): { start: AnyNode; steps: MethodCall[] } {
  const steps: MethodCall[] = [];
  let start = unwrap(node);
  for (
    let step = asMethodCall(start);
    step && /^(?:then|catch|finally)$/.test(step.method);
    step = asMethodCall(start)
  ) {
    steps.push(step);
    start = step.owner;
  }
  return { start, steps };
}

export function isLog(node: AnyNode): boolean {
  return node.type === 'ExpressionStatement' && isNamed(asMethodCall(node.expression)?.owner, 'console');
}
