/**
 * Evaluates expressions. Syntax that is not listed here is refused, and none that is listed has a side effect.
 * @module
 */
import type { AnyNode, BinaryExpression, CallExpression, LogicalExpression, ObjectExpression } from 'acorn';
import type { Frame, Handle } from './frame.js';
import {
  divide,
  isSafe,
  larger,
  literal,
  MAX_SAFE,
  negate,
  product,
  smaller,
  sum,
  type Division,
  type Integer,
} from './integers.js';
import { OutsideTheory } from './outside.js';
import { builtInName, keyName, typeTest } from './parse.js';
import { FALSE, TRUE, type Condition } from './system.js';
import {
  EMPTY,
  filled,
  object,
  selectCondition,
  selectValue,
  truth,
  truthy,
  type Slot,
  type Value,
} from './values.js';

const TYPE_NAMES = { integer: 'number', boolean: 'boolean', object: 'object' };

const STATE_TYPE =
  'Add `Number.isSafeInteger(x)` or `typeof x === "boolean"` for it to requires, joined by &&';
const USE_FLOORED_DIVISION = 'Use integer division, as in `Math.floor(x * 15 / 100)`';

export function unsupported(): OutsideTheory {
  return new OutsideTheory(
    'is not supported by the prover',
    'Use only integers, booleans and plain objects, with const, let, if, return and linear arithmetic',
  );
}

export function plainKey(key: AnyNode, computed: boolean): string {
  const name = keyName(key, computed);
  if (name !== undefined) return name;
  throw new OutsideTheory(
    'has a key that is computed or special',
    'Use a plain name other than __proto__, toJSON and then',
  );
}

export function evaluate(frame: Frame, node: AnyNode): Value {
  return frame.at(node, () => usable(resolve(frame, node)));
}

/** As `evaluate`, where the input object may stand too: before a dot, or on the right of a declaration. */
export function refer(frame: Frame, node: AnyNode): Value | Handle {
  return frame.at(node, () => resolve(frame, node));
}

/** Whether an expression is truthy. Here the two sides of `&&` and `||` may differ in type. */
export function test(frame: Frame, node: AnyNode): Condition {
  const { system } = frame;
  if (node.type !== 'LogicalExpression' || node.operator === '??')
    return truthy(system, evaluate(frame, node));
  return frame.at(node, () => {
    const left = test(frame, node.left);
    const right = frame.under(node.operator === '&&' ? left : system.not(left), () =>
      test(frame, node.right),
    );
    return node.operator === '&&' ? system.and(left, right) : system.or(left, right);
  });
}

export function fieldOf(frame: Frame, node: AnyNode, holder: Value | Handle, name: string): Value | Handle {
  if (holder.kind === 'input') {
    const reason = 'is a field whose type requires does not state';
    return frame.input.field(name) ?? { kind: 'unusable', reason, mend: STATE_TYPE };
  }
  const value = usable(holder);
  if (value.kind !== 'object') throw unsupported();
  const slot = value.fields.get(name) ?? EMPTY;
  return frame.take(
    node,
    slot,
    'may read a field that is missing',
    'Give the object that field on every path',
  );
}

/** `left operator right`, for the operators that also have a form of assignment. */
export function calculate(frame: Frame, node: AnyNode, operator: string, left: Value, right: Value): Integer {
  const { system } = frame;
  if (operator === '/') throw new OutsideTheory('may give a fraction', USE_FLOORED_DIVISION);
  const [one, other] = [asInteger(left), asInteger(right)];
  switch (operator) {
    case '+':
      return frame.asDouble(node, sum(system, one, other));
    case '-':
      return frame.asDouble(node, sum(system, one, negate(other)));
    case '*':
      return frame.asDouble(node, product(system, one, other));
    case '%':
      return divide(system, 'remainder', one, other);
    default:
      throw unsupported();
  }
}

function usable(found: Value | Handle): Value {
  if (found.kind === 'unusable') throw new OutsideTheory(found.reason, found.mend);
  if (found.kind !== 'input') return found;
  throw new OutsideTheory(
    'uses the whole input, whose type requires does not state',
    `Read its fields one by one. Or, if it is not an object: ${STATE_TYPE}`,
  );
}

function asInteger(value: Value): Integer {
  if (value.kind === 'integer') return value;
  throw new OutsideTheory(
    `uses a value of type ${value.kind} as a number`,
    'Convert it, as in `flag ? 1 : 0`',
  );
}

function resolve(frame: Frame, node: AnyNode): Value | Handle {
  const { system } = frame;
  switch (node.type) {
    case 'Literal':
      if (typeof node.value === 'boolean') return truth(node.value ? TRUE : FALSE);
      if (typeof node.value !== 'number') throw unsupported();
      if (!Number.isSafeInteger(node.value))
        throw new OutsideTheory('is not a safe integer', USE_FLOORED_DIVISION);
      return literal(BigInt(node.value));
    case 'Identifier': {
      const binding = frame.binding(node.name);
      if (!binding.declared) throw new OutsideTheory('is used before its declaration', 'Declare it first');
      const slot = frame.slots.get(binding) ?? EMPTY;
      return binding.handle ?? frame.take(node, slot, 'may have no value yet', 'Give it a first value');
    }
    case 'MemberExpression': {
      const builtIn = builtInName(node);
      if (builtIn === 'Number.MAX_SAFE_INTEGER') return literal(MAX_SAFE);
      if (builtIn === 'Number.MIN_SAFE_INTEGER') return literal(-MAX_SAFE);
      if (builtIn) throw unsupported();
      return fieldOf(frame, node, refer(frame, node.object), plainKey(node.property, node.computed));
    }
    case 'UnaryExpression':
      if (node.operator === '!') return truth(system.not(test(frame, node.argument)));
      if (node.operator === '-') return negate(asInteger(evaluate(frame, node.argument)));
      if (node.operator === '+') return asInteger(evaluate(frame, node.argument));
      throw unsupported();
    case 'ConditionalExpression': {
      const condition = test(frame, node.test);
      const yes = frame.under(condition, () => evaluate(frame, node.consequent));
      const no = frame.under(system.not(condition), () => evaluate(frame, node.alternate));
      return selectValue(system, condition, yes, no);
    }
    case 'BinaryExpression':
      return binary(frame, node);
    case 'LogicalExpression':
      return logical(frame, node);
    case 'CallExpression':
      return call(frame, node);
    case 'ObjectExpression':
      return objectLiteral(frame, node);
    default:
      throw unsupported();
  }
}

function binary(frame: Frame, node: BinaryExpression): Value {
  const { system } = frame;
  const typed = typeTest(node);
  if (typed) {
    const matches = TYPE_NAMES[evaluate(frame, typed.operand).kind] === typed.type;
    return truth(matches === typed.equal ? TRUE : FALSE);
  }
  const left = evaluate(frame, node.left);
  const right = evaluate(frame, node.right);
  switch (node.operator) {
    case '>=':
      return truth(system.atLeast(asInteger(left).term, asInteger(right).term));
    case '<=':
      return truth(system.atLeast(asInteger(right).term, asInteger(left).term));
    case '>':
      return truth(system.above(asInteger(left).term, asInteger(right).term));
    case '<':
      return truth(system.above(asInteger(right).term, asInteger(left).term));
    case '===':
    case '==':
      return truth(equal(frame, left, right, node.operator === '==='));
    case '!==':
    case '!=':
      return truth(system.not(equal(frame, left, right, node.operator === '!==')));
    default:
      return calculate(frame, node, node.operator, left, right);
  }
}

function equal({ system }: Frame, left: Value, right: Value, strict: boolean): Condition {
  if (left.kind === 'integer' && right.kind === 'integer') return system.equal(left.term, right.term);
  if (left.kind === 'boolean' && right.kind === 'boolean') {
    return selectCondition(system, left.holds, right.holds, system.not(right.holds));
  }
  if (strict && left.kind !== right.kind) return FALSE;
  throw new OutsideTheory('compares objects, or converts a type', 'Compare integers or booleans, with ===');
}

/** `&&` and `||` give one of their operands, which need not be a boolean. */
function logical(frame: Frame, node: LogicalExpression): Value {
  const { system } = frame;
  if (node.operator === '??') throw unsupported();
  const left = evaluate(frame, node.left);
  const holds = truthy(system, left);
  const goesOn = node.operator === '&&' ? holds : system.not(holds);
  const right = frame.under(goesOn, () => evaluate(frame, node.right));
  if (left.kind !== 'boolean' || right.kind !== 'boolean') return selectValue(system, goesOn, right, left);
  return truth(node.operator === '&&' ? system.and(holds, right.holds) : system.or(holds, right.holds));
}

function call(frame: Frame, node: CallExpression): Value {
  const { system } = frame;
  const name = builtInName(node.callee);
  const integerAt = (argument: AnyNode): Integer => asInteger(evaluate(frame, argument));
  const [first, ...rest] = node.arguments;
  if (!name)
    throw new OutsideTheory('calls a function', 'Write its code inside this one, with no use of host');
  if (!first) throw unsupported();
  if (name === 'Math.max' || name === 'Math.min') {
    const pick = name === 'Math.max' ? larger : smaller;
    return node.arguments.map(integerAt).reduce((left, right) => pick(system, left, right));
  }
  if (rest.length > 0) throw unsupported();
  switch (name) {
    case 'Math.abs': {
      const value = integerAt(first);
      return larger(system, value, negate(value));
    }
    case 'Math.floor':
      return roundedDivision(frame, 'floor', first);
    case 'Math.ceil':
      return roundedDivision(frame, 'ceil', first);
    case 'Math.trunc':
      return roundedDivision(frame, 'trunc', first);
    case 'Math.round':
      throw new OutsideTheory(
        'rounds a fraction to the nearest',
        'Add half first, as in `Math.floor((x + 50) / 100)`',
      );
    case 'Number.isInteger':
      return truth(evaluate(frame, first).kind === 'integer' ? TRUE : FALSE);
    case 'Number.isSafeInteger': {
      const value = evaluate(frame, first);
      return truth(value.kind === 'integer' ? isSafe(system, value) : FALSE);
    }
    default:
      throw unsupported();
  }
}

function roundedDivision(frame: Frame, division: Division, node: AnyNode): Integer {
  if (node.type !== 'BinaryExpression' || node.operator !== '/') return asInteger(evaluate(frame, node));
  const dividend = asInteger(evaluate(frame, node.left));
  return divide(frame.system, division, dividend, asInteger(evaluate(frame, node.right)));
}

function objectLiteral(frame: Frame, node: ObjectExpression): Value {
  const fields = new Map<string, Slot>();
  for (const property of node.properties) {
    if (property.type !== 'Property' || property.kind !== 'init') throw unsupported();
    fields.set(plainKey(property.key, property.computed), filled(evaluate(frame, property.value)));
  }
  return object(fields);
}
