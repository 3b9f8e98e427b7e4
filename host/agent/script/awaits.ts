/**
 * Finds the forgotten `await` where a promise cannot notice it by itself: in a condition, and in the callback of an
 * array method. The helpers that are put in check the real value, so a wrong guess here changes nothing.
 * @module
 */
import type { AnyNode } from 'acorn';
import { HELPERS } from '../../../shared/script-helpers.js';
import type { Place } from '../../bundle/syntax/tree.js';
import type { Edits } from './edits.js';
import type { Names } from './names.js';
import { asMethodCall, isFunction, isMember, isNamed, rootOf } from './nodes.js';
import type { Script } from './read.js';

/** Each would take its callback's promise for the answer. */
const NEVER_WAIT = new Set([
  'every',
  'filter',
  'find',
  'findIndex',
  'findLast',
  'findLastIndex',
  'flatMap',
  'some',
  'sort',
  'toSorted',
]);

const CHAINING = /^(?:then|catch|finally)$/;

const EQUALITY = new Set(['==', '!=', '===', '!==']);

/** Whether it is a member of `tools`, or a variable that was taken from there. */
function isTool(node: AnyNode, names: Names): boolean {
  const root = rootOf(node);
  const declaration = names.variableOf(root)?.declaration;
  const origin = declaration?.type === 'VariableDeclarator' ? declaration.init : undefined;
  return names.isTools(root) || (origin ? names.isTools(rootOf(origin)) : false);
}

function isAsyncFunction(node: AnyNode, names: Names): boolean {
  const value = names.valueOf(node);
  return isFunction(value) && value.async && !value.generator;
}

/** Whether it is a call that gives a promise, or a variable that holds nothing but the result of one. */
function givesPromise(node: AnyNode, names: Names): boolean {
  const call = names.valueOf(node);
  if (call.type !== 'CallExpression') return false;
  const isChained = CHAINING.test(asMethodCall(call)?.method ?? '');
  return (
    isChained ||
    isMember(call.callee, 'Promise') ||
    isTool(call.callee, names) ||
    isAsyncFunction(call.callee, names)
  );
}

/** Whether `node` is used for its truth or its kind alone, which for a promise is always the same. */
function isTested({ node, parent, key }: Place): boolean {
  const owner = parent?.node;
  switch (owner?.type) {
    case 'UnaryExpression':
      // As a statement, `!function () {}()` only starts the function.
      return owner.operator === '!' && parent?.parent?.node.type !== 'ExpressionStatement';
    case 'LogicalExpression':
      return key === 'left' || isTestedOperand(parent as Place);
    case 'BinaryExpression': {
      const other = owner.left === node ? owner.right : owner.left;
      return EQUALITY.has(owner.operator) && (other.type === 'Literal' || isNamed(other, 'undefined'));
    }
    case 'CallExpression':
      return (
        key === 'arguments' &&
        (isNamed(owner.callee, 'Boolean') || isMember(owner.callee, 'Array', 'isArray'))
      );
    default:
      return key === 'test' || key === 'discriminant';
  }
}

/** For `a && b`: whether the value of `b` is tested too. */
function isTestedOperand(logical: Place): boolean {
  return logical.parent?.node.type === 'LogicalExpression' ? logical.key === 'left' : isTested(logical);
}

/** The promise would notice this too, but QuickJS would then give the line of the statement before. */
function isDestructured({ parent, key }: Place): boolean {
  return key === 'init' && parent?.node.type === 'VariableDeclarator' && parent.node.id.type !== 'Identifier';
}

/** What a function surely returns, if its body is one expression or ends with a `return`. */
function resultOf(callback: AnyNode): AnyNode | undefined {
  if (!isFunction(callback)) return undefined;
  if (callback.body.type !== 'BlockStatement') return callback.body;
  const last = callback.body.body.at(-1);
  return last?.type === 'ReturnStatement' ? (last.argument ?? undefined) : undefined;
}

/** Whether the callback goes on working after it has returned. */
function worksLater(callback: AnyNode, names: Names): boolean {
  const result = resultOf(names.valueOf(callback));
  return (
    isAsyncFunction(callback, names) || (result !== undefined && asMethodCall(result)?.method === 'then')
  );
}

function guardCallback({ node, parent }: Place, names: Names, edits: Edits): void {
  const found = node.type === 'CallExpression' ? asMethodCall(node) : undefined;
  const callback = found?.call.arguments[0];
  if (!found || !callback || callback.type === 'SpreadElement' || isTool(found.owner, names)) return;
  const { method } = found;

  if (NEVER_WAIT.has(method)) {
    const result = resultOf(names.valueOf(callback));
    const isLate =
      isAsyncFunction(callback, names) || isTool(callback, names) || (result && givesPromise(result, names));
    if (isLate) edits.pass(callback, 'refusePromises', method);
    return;
  }
  const whole = parent?.node.type === 'ChainExpression' ? parent : { node, parent };
  const owner = whole.parent?.node.type;
  const isDiscarded = owner === 'ExpressionStatement' || owner === 'AwaitExpression';
  if ((method !== 'forEach' && !(method === 'map' && isDiscarded)) || !worksLater(callback, names)) return;
  if (isDiscarded && names.scopeOf(node).canAwait) {
    edits.wrap(whole.node, `await ${HELPERS}.runQueued(`, ')');
    edits.pass(callback, 'queue');
  } else {
    edits.pass(callback, 'refusePromises', method);
  }
}

/** Whether it is `tools.get().then(…)`, a longer chain of that kind, or one that starts at an async function. */
function isThenChain(node: AnyNode, names: Names): boolean {
  let hasThen = false;
  let start = node;
  for (let link = asMethodCall(start); link && CHAINING.test(link.method); link = asMethodCall(start)) {
    hasThen ||= link.method === 'then';
    start = link.owner;
  }
  return hasThen && start.type === 'CallExpression' && givesPromise(start, names);
}

/**
 * Awaits a chain whose function would otherwise return before the chain's callback has run. If the function awaits
 * something later, such as a timeout, the author meant the two to overlap.
 */
function awaitLastChains({ places, names }: Script, edits: Edits): void {
  const lastAwaits = new Map<object, number>();
  for (const { node } of places) {
    if (node.type !== 'AwaitExpression' && !(node.type === 'ForOfStatement' && node.await)) continue;
    const { body } = names.scopeOf(node);
    lastAwaits.set(body, Math.max(lastAwaits.get(body) ?? 0, node.start));
  }
  for (const { node, parent } of places) {
    if (parent?.node.type !== 'ExpressionStatement' || !isThenChain(node, names)) continue;
    const { body } = names.scopeOf(node);
    if (body.canAwait && (lastAwaits.get(body) ?? 0) < node.end) edits.wrap(node, 'await (', ')');
  }
}

export function guardAwaits(script: Script, edits: Edits): void {
  const { places, names } = script;
  awaitLastChains(script, edits);
  for (const place of places) {
    const use = isTested(place) ? 'tested it' : isDestructured(place) && 'destructured it';
    if (use && givesPromise(place.node, names)) edits.pass(place.node, 'notPromise', use);
    guardCallback(place, names, edits);
  }
}
