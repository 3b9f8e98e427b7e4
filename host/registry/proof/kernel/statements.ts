/**
 * Evaluates a function's parameters and statements. Every statement is visited, reached or not, so nothing
 * that would be hoisted out of dead code escapes refusal.
 * @module
 */
import type { AnyNode, BlockStatement, IfStatement } from 'acorn';
import { calculate, evaluate, fieldOf, plainKey, refer, test, unsupported } from './expressions.js';
import type { Frame, Handle } from './frame.js';
import { literal } from './integers.js';
import { OutsideTheory } from './outside.js';
import { FALSE, type Condition } from './system.js';
import { EMPTY, filled, selectCondition, selectSlot, selectValue, type Value } from './values.js';

/** A `return`, and the inputs that reach it. No input reaches two. */
interface Exit {
  readonly when: Condition;
  readonly value: Value;
}

const ALWAYS_RETURN = 'End every path with a return of a value';

const EXTRA_PARAMETER: Handle = {
  kind: 'unusable',
  reason: 'uses host, or a parameter that is not passed',
  mend: 'Move the calculation into an operation that needs only its input',
};

const OWN_NAME: Handle = {
  kind: 'unusable',
  reason: 'refers to the function itself',
  mend: 'Remove the recursion',
};

/** What the frame's function returns for these arguments. */
export function evaluateFunction(frame: Frame, args: readonly (Value | Handle)[]): Value {
  const { id, params, body } = frame.source.node;
  const parameters = params.flatMap(namesIn).map((name) => [name, true] as const);
  return frame.at(frame.source.node as AnyNode, () =>
    frame.scoped(id ? [[id.name, false]] : [], () => {
      if (id) declare(frame, id, OWN_NAME);
      return frame.scoped(parameters, () => {
        params.forEach((parameter, index) => declare(frame, parameter, args[index] ?? EXTRA_PARAMETER));
        return body.type === 'BlockStatement' ? evaluateBody(frame, body) : evaluate(frame, body);
      });
    }),
  );
}

function evaluateBody(frame: Frame, body: BlockStatement): Value {
  const { system } = frame;
  const start = frame.reached;
  const exits: Exit[] = [];
  execute(frame, body, exits);
  const returns = system.not(frame.reached);
  frame.reached = start;
  const value = exits.reduceRight<Value | undefined>(
    (later, exit) => (later ? selectValue(system, exit.when, exit.value, later) : exit.value),
    undefined,
  );
  return frame.take(body, { filled: returns, value }, 'may end with no result', ALWAYS_RETURN);
}

function execute(frame: Frame, node: AnyNode, exits: Exit[]): void {
  frame.at(node, () => {
    switch (node.type) {
      case 'EmptyStatement':
        return;
      case 'BlockStatement':
        return frame.scoped(node.body.flatMap(declaredBy), () => {
          for (const statement of node.body) execute(frame, statement, exits);
        });
      case 'VariableDeclaration':
        if (node.kind !== 'const' && node.kind !== 'let') throw unsupported();
        for (const { id, init } of node.declarations)
          declare(frame, id, init ? refer(frame, init) : undefined);
        return;
      case 'ExpressionStatement':
        return update(frame, node.expression);
      case 'IfStatement':
        return branch(frame, node, exits);
      case 'ReturnStatement': {
        if (!node.argument) throw new OutsideTheory('returns no result', ALWAYS_RETURN);
        const value = evaluate(frame, node.argument);
        if (frame.reached !== FALSE) exits.push({ when: frame.reached, value });
        frame.reached = FALSE;
        return;
      }
      default:
        throw unsupported();
    }
  });
}

function branch(frame: Frame, node: IfStatement, exits: Exit[]): void {
  const { system } = frame;
  const condition = test(frame, node.test);
  const { reached, slots } = frame;
  const exitsBefore = exits.length;

  function follow(when: Condition, statement: AnyNode | null | undefined): Pick<Frame, 'reached' | 'slots'> {
    system.spend(slots.size);
    frame.slots = new Map(slots);
    frame.reached = system.and(reached, when);
    if (statement) execute(frame, statement, exits);
    return { reached: frame.reached, slots: frame.slots };
  }

  const yes = follow(condition, node.consequent);
  const no = follow(system.not(condition), node.alternate);
  if (yes.reached === FALSE || no.reached === FALSE) {
    Object.assign(frame, yes.reached === FALSE ? no : yes);
    return;
  }
  frame.reached =
    exits.length === exitsBefore ? reached : selectCondition(system, condition, yes.reached, no.reached);
  frame.slots = new Map();
  for (const [binding, slot] of yes.slots) {
    frame.slots.set(binding, selectSlot(system, condition, slot, no.slots.get(binding) ?? EMPTY));
  }
}

/** An assignment, `++` or `--`, as a statement of its own. */
function update(frame: Frame, node: AnyNode): void {
  if (node.type === 'UpdateExpression') {
    const operator = node.operator === '++' ? '+' : '-';
    assign(frame, node.argument, () =>
      calculate(frame, node, operator, evaluate(frame, node.argument), literal(1n)),
    );
  } else if (node.type === 'AssignmentExpression') {
    assign(frame, node.left, () => {
      if (node.operator === '=') return evaluate(frame, node.right);
      const operator = node.operator.slice(0, -1);
      return calculate(frame, node, operator, evaluate(frame, node.left), evaluate(frame, node.right));
    });
  } else {
    throw unsupported();
  }
}

function assign(frame: Frame, target: AnyNode, compute: () => Value): void {
  const binding = target.type === 'Identifier' ? frame.binding(target.name) : undefined;
  if (!binding?.assignable || !binding.declared || binding.handle) {
    throw new OutsideTheory(
      'assigns to the input, a field, a constant or a name not yet declared',
      'Assign only to a variable that `let` has declared',
    );
  }
  frame.slots.set(binding, filled(compute()));
}

function declare(frame: Frame, pattern: AnyNode, given: Value | Handle | undefined): void {
  frame.at(pattern, () => {
    if (pattern.type === 'Identifier') {
      const binding = frame.binding(pattern.name);
      binding.declared = true;
      if (given?.kind === 'input' || given?.kind === 'unusable') binding.handle = given;
      else frame.slots.set(binding, given ? filled(given) : EMPTY);
      return;
    }
    if (given?.kind === 'unusable') throw new OutsideTheory(given.reason, given.mend);
    if (pattern.type !== 'ObjectPattern' || (given?.kind !== 'input' && given?.kind !== 'object')) {
      throw unsupportedPattern();
    }
    for (const property of pattern.properties) {
      if (property.type !== 'Property') throw unsupportedPattern();
      declare(
        frame,
        property.value,
        fieldOf(frame, property, given, plainKey(property.key, property.computed)),
      );
    }
  });
}

function unsupportedPattern(): OutsideTheory {
  return new OutsideTheory(
    'has a default value or a rest element, or destructures something that is not an object',
    'Name each field plainly, as in `{ cents, coupon }`',
  );
}

function declaredBy(statement: AnyNode): (readonly [string, boolean])[] {
  if (statement.type !== 'VariableDeclaration') return [];
  const names = statement.declarations.flatMap(({ id }) => namesIn(id));
  return names.map((name) => [name, statement.kind === 'let']);
}

/** The names in the patterns that `declare` accepts. */
function namesIn(pattern: AnyNode): string[] {
  if (pattern.type === 'Identifier') return [pattern.name];
  if (pattern.type !== 'ObjectPattern') return [];
  return pattern.properties.flatMap((property) =>
    property.type === 'Property' ? namesIn(property.value) : [],
  );
}
