/**
 * Reads the text of one function, and the small shapes of syntax that several parts of the kernel look for.
 * @module
 */
import { parse, tokTypes, type AnyNode, type Function as FunctionNode, type Token } from 'acorn';
import { MAX_NESTING, MAX_TEXT_LENGTH } from './limits.js';
import { OutsideTheory, tooLarge } from './outside.js';

type Role = 'requires' | 'run' | 'ensures';

export interface Source {
  readonly role: Role;
  /** What the positions of the nodes refer to. */
  readonly text: string;
  readonly node: FunctionNode;
}

/** Keys that the language, JSON or a promise would treat as more than data. */
const SPECIAL_KEYS = new Set(['__proto__', 'toJSON', 'then']);

const OPENING = new Set([tokTypes.parenL, tokTypes.braceL, tokTypes.bracketL, tokTypes.dollarBraceL]);
const CLOSING = new Set([tokTypes.parenR, tokTypes.braceR, tokTypes.bracketR]);

const MAX_EXCERPT_LENGTH = 60;

/** The syntax of any function that the kernel can read, in the theory or not. */
export function functionIn(role: Role, text: string): FunctionNode | undefined {
  return text.length > MAX_TEXT_LENGTH ? undefined : sourceIn(role, text)?.node;
}

function sourceIn(role: Role, text: string): Source | undefined {
  return asExpression(role, text.trim()) ?? asMethod(role, text.trim());
}

export function parseFunction(role: Role, text: string): Source {
  if (text.length > MAX_TEXT_LENGTH) throw tooLarge(`${role} is longer than ${MAX_TEXT_LENGTH} characters`);
  const source = sourceIn(role, text);
  if (!source) {
    throw new OutsideTheory(
      `${role} is not the text of a plain function, nested at most ${MAX_NESTING} deep`,
      'Write it in the contract as an arrow function or a method',
    );
  }
  if (source.node.async || source.node.generator) {
    throw new OutsideTheory(
      `${role} is async or a generator`,
      'Make it a plain function, unless it has to await',
    );
  }
  return source;
}

function asExpression(role: Role, original: string): Source | undefined {
  const text = `(${original})`;
  const node = soleExpression(text);
  if (node?.type !== 'ArrowFunctionExpression' && node?.type !== 'FunctionExpression') return undefined;
  return node.start === 1 && node.end === text.length - 1 ? { role, text, node } : undefined;
}

function asMethod(role: Role, original: string): Source | undefined {
  const text = `({${original}})`;
  const holder = soleExpression(text);
  const method = holder?.type === 'ObjectExpression' ? holder.properties[0] : undefined;
  if (method?.type !== 'Property' || !method.method || method.computed) return undefined;
  if (method.start !== 2 || method.end !== text.length - 2) return undefined;
  return method.value.type === 'FunctionExpression' ? { role, text, node: method.value } : undefined;
}

function soleExpression(text: string): AnyNode | undefined {
  let depth = 0;
  const onToken = ({ type }: Token): void => {
    if (CLOSING.has(type)) depth--;
    else if (OPENING.has(type) && ++depth > MAX_NESTING) throw new SyntaxError('Nested too deeply');
  };
  try {
    // A module is strict, as proved code is when it runs.
    const [statement] = parse(text, { ecmaVersion: 2023, sourceType: 'module', onToken }).body;
    return statement?.type === 'ExpressionStatement' ? statement.expression : undefined;
  } catch {
    return undefined;
  }
}

/** A node's text for a message: short, on one line, and with nothing that a terminal would act on. */
export function excerpt(source: Source, node: AnyNode): string {
  const end = Math.min(node.end, node.start + MAX_EXCERPT_LENGTH);
  const line = source.text.slice(node.start, end).replace(/[\s\p{C}]+/gu, ' ');
  return `\`${line}${end < node.end ? '…' : ''}\``;
}

/** The name in `a.name`, `a['name']` or `{ name: … }`, unless it is computed or special. */
export function keyName(key: AnyNode, computed: boolean): string | undefined {
  let name: unknown;
  if (key.type === 'Literal') name = key.value;
  else if (key.type === 'Identifier' && !computed) name = key.name;
  return typeof name === 'string' && !SPECIAL_KEYS.has(name) ? name : undefined;
}

/** For `Math.floor` and the like, that text. No local may bear the name of either global. */
export function builtInName(node: AnyNode): string | undefined {
  if (node.type !== 'MemberExpression' || node.object.type !== 'Identifier') return undefined;
  return isGlobal(node.object.name)
    ? `${node.object.name}.${keyName(node.property, node.computed)}`
    : undefined;
}

export function isGlobal(name: string): boolean {
  return name === 'Math' || name === 'Number';
}

/** The parts of `typeof operand === 'type'`, in either order and with any operator of equality. */
export function typeTest(node: AnyNode): { operand: AnyNode; type: string; equal: boolean } | undefined {
  if (node.type !== 'BinaryExpression' || !['===', '==', '!==', '!='].includes(node.operator))
    return undefined;
  const [query, name] = node.left.type === 'Literal' ? [node.right, node.left] : [node.left, node.right];
  if (query.type !== 'UnaryExpression' || query.operator !== 'typeof') return undefined;
  if (name.type !== 'Literal' || typeof name.value !== 'string') return undefined;
  return { operand: query.argument, type: name.value, equal: node.operator.startsWith('=') };
}
