/**
 * Finds the types that an input must have for `requires` to return true. Only tests that every such input
 * passes count: those joined by `&&` in the returned expression, and those in a leading `if (…) return false`.
 *
 * This reads syntax alone. It relies on the evaluation of `requires` that follows to refuse assignments inside
 * expressions, names used before their declaration, and a local `Number`.
 * @module
 */
import type { AnyNode } from 'acorn';
import { builtInName, keyName, typeTest, type Source } from './parse.js';

/** Stands for the input itself, where a string stands for one of its fields. */
export const WHOLE_INPUT = Symbol('input');

export type Place = string | typeof WHOLE_INPUT;
export type StatedType = 'integer' | 'boolean';

export function statedTypes({ node: { params, body } }: Source): Map<Place, StatedType> {
  const types = new Map<Place, StatedType>();
  const aliases = new Map<string, Place>();

  function placeOf(node: AnyNode): Place | undefined {
    if (node.type === 'Identifier') return aliases.get(node.name);
    if (node.type !== 'MemberExpression' || node.object.type !== 'Identifier') return undefined;
    return aliases.get(node.object.name) === WHOLE_INPUT ? keyName(node.property, node.computed) : undefined;
  }

  function bind(pattern: AnyNode, place: Place | undefined): void {
    if (pattern.type === 'Identifier' && place !== undefined) aliases.set(pattern.name, place);
    if (pattern.type !== 'ObjectPattern' || place !== WHOLE_INPUT) return;
    for (const property of pattern.properties) {
      if (property.type === 'Property') bind(property.value, keyName(property.key, property.computed));
    }
  }

  /** Of two types for one place either will do: the test for the other is then found to fail. */
  function state(operand: AnyNode | undefined, type: StatedType): void {
    const place = operand && placeOf(operand);
    if (place !== undefined) types.set(place, type);
  }

  /** Takes the types that follow from `test` being truthy, or from its being falsy. */
  function learn(test: AnyNode, outcome: boolean): void {
    const pending: [AnyNode, boolean][] = [[test, outcome]];
    for (const [node, holds] of pending) {
      const typed = typeTest(node);
      if (typed?.type === 'boolean' && typed.equal === holds) {
        state(typed.operand, 'boolean');
      } else if (node.type === 'UnaryExpression' && node.operator === '!') {
        pending.push([node.argument, !holds]);
      } else if (node.type === 'LogicalExpression' && node.operator === (holds ? '&&' : '||')) {
        pending.push([node.left, holds], [node.right, holds]);
      } else if (node.type === 'CallExpression' && builtInName(node.callee) === 'Number.isSafeInteger') {
        if (holds) state(node.arguments[0], 'integer');
      }
    }
  }

  if (params[0]) bind(params[0], WHOLE_INPUT);
  if (body.type !== 'BlockStatement') {
    learn(body, true);
    return types;
  }
  for (const statement of body.body) {
    if (statement.type === 'VariableDeclaration') {
      for (const { id, init } of statement.declarations) bind(id, init ? placeOf(init) : undefined);
    } else if (
      statement.type === 'IfStatement' &&
      !statement.alternate &&
      returnsFalse(statement.consequent)
    ) {
      learn(statement.test, false);
    } else {
      if (statement.type === 'ReturnStatement' && statement.argument) learn(statement.argument, true);
      break;
    }
  }
  return types;
}

function returnsFalse(statement: AnyNode): boolean {
  const first = statement.type === 'BlockStatement' ? statement.body[0] : statement;
  return (
    first?.type === 'ReturnStatement' && first.argument?.type === 'Literal' && first.argument.value === false
  );
}
