/**
 * Parses a model's code, and decides whether it is JavaScript or TypeScript.
 * @module
 */
import type { AnyNode, Program } from 'acorn';
import { type Language, parseScript } from '../../bundle/syntax/parse.js';
import { type Place, placesIn, typeArgumentsOf } from '../../bundle/syntax/tree.js';
import { Names } from './names.js';
import { isFunction, rootOf } from './nodes.js';
import { ScriptProblem } from './problem.js';

export interface Script {
  code: string;
  language: Language;
  program: Program;
  places: Place[];
  names: Names;
}

/** The fields of TypeScript's type nodes that are read here. */
interface TypeNode {
  type: string;
  typeName?: TypeNode;
  left?: TypeNode;
  name?: string;
  types?: TypeNode[];
  objectType?: TypeNode;
  typeAnnotation?: TypeNode;
  typeArguments?: unknown;
}

/** Globals that are compared with numbers. */
const NUMERIC_GLOBALS = ['Infinity', 'NaN', 'Math', 'Number'];

function scriptOf(code: string, language: Language, program: Program): Script {
  const places = placesIn(program);
  return { code, language, program, places, names: new Names(places) };
}

/** Whether what TypeScript takes for a type would be something to compare in JavaScript. */
function isComparable(type: TypeNode | undefined, variables: ReadonlySet<string>): boolean {
  let leftmost = type;
  for (
    let inner = type;
    inner;
    inner = inner.typeName ?? inner.left ?? inner.objectType ?? inner.typeAnnotation
  ) {
    if (inner.typeArguments) return false;
    leftmost = inner;
  }
  if (leftmost === undefined) return false;
  if (leftmost.types) return leftmost.types.every((member) => isComparable(member, variables));
  const name = leftmost.name ?? /^TS(\w+)Keyword$/.exec(leftmost.type)?.[1]?.toLowerCase();
  return name === undefined ? ['TSLiteralType', 'TSThisType'].includes(leftmost.type) : variables.has(name);
}

/** Nobody compares a function with `<`. */
function isSurelyCalled(node: AnyNode, { names }: Script): boolean {
  if (node.type !== 'CallExpression') return node.type !== ('TSInstantiationExpression' as string);
  return names.isTools(rootOf(node.callee)) || isFunction(names.valueOf(node.callee));
}

/** `a<b>(c)` is two comparisons if `b` is a variable, and has type arguments if `b` can only be a type. */
function hasRealTypeArguments(script: Script): boolean {
  const variables = new Set([...script.names.variables(), ...NUMERIC_GLOBALS]);
  return script.places.some(({ node }) => {
    const types = typeArgumentsOf(node);
    return types && (isSurelyCalled(node, script) || !types.every((type) => isComparable(type, variables)));
  });
}

function hasAngleBrackets({ places }: Script): boolean {
  const operators = new Set(
    places.map(({ node }) => (node.type === 'BinaryExpression' ? node.operator : '')),
  );
  return operators.has('<') && (operators.has('>') || operators.has('>>') || operators.has('>>>'));
}

/** Throws a `ScriptProblem` if the code is in neither language. */
export async function readScript(code: string): Promise<Script> {
  const asJavaScript = await parseScript(code, 'js', 'lenient');
  if ('problem' in asJavaScript) {
    const asTypeScript = await parseScript(code, 'ts', 'lenient');
    if (!('problem' in asTypeScript)) return scriptOf(code, 'ts', asTypeScript);
    const { problem, offset } = asTypeScript.offset > asJavaScript.offset ? asTypeScript : asJavaScript;
    throw new ScriptProblem(problem, offset);
  }
  const plain = scriptOf(code, 'js', asJavaScript);
  if (!hasAngleBrackets(plain)) return plain;
  const asTypeScript = await parseScript(code, 'ts', 'lenient');
  if ('problem' in asTypeScript) return plain;
  const typed = scriptOf(code, 'ts', asTypeScript);
  return hasRealTypeArguments(typed) ? typed : plain;
}
