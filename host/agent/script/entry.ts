/**
 * Finds the function that a script wants to have called, or the value that it exports, and takes `export` out of it.
 * @module
 */
import type { AnyNode, ExportDefaultDeclaration, ExportNamedDeclaration } from 'acorn';
import { HELPERS, type ParameterShape } from '../../../shared/script-helpers.js';
import { isOnlyType } from '../../bundle/syntax/tree.js';
import { type Edits, literal } from './edits.js';
import type { Variable } from './names.js';
import { isFunction, isLog, isMember, isNamed, keyOf, unwrap } from './nodes.js';
import { ScriptProblem } from './problem.js';
import type { Script } from './read.js';

/** In order of preference. */
export const ENTRY_NAMES = ['main', 'run', 'handler', 'execute'];

/** Such as `// await main();`, and unlike `// main() sends the mail`. */
const COMMENTED_CALL =
  /\/[/*] {0,4}(?:return )?(?:await )?([\w$]{1,100})\([^\n]{0,200}?\) {0,4}(?:$|[;.]|\/\/|\*\/)/gm;

const DEFAULT_VARIABLE = '__default';

/** In characters. Their shapes are written out for each call, so longer parameters just get the input and the tools. */
const MAX_PARAMETERS_LENGTH = 1000;

/** An export, or a function at the top level. */
interface Candidate {
  name: string;
  /** An expression that gives it, once the script's statements have run. */
  access: string;
  /** What it is, as far as the text shows. */
  value: AnyNode | undefined;
  variable: Variable | undefined;
  /** The name by which the export mentions `variable`. */
  mention?: AnyNode;
  /** An expression for its `this`. */
  owner?: string;
}

export interface Entry {
  /** An expression for the script's result. */
  result: string;
  /** Whether it counts even if the script ends with an expression. */
  isExplicit: boolean;
  start: number;
}

function shapeOf(parameter: AnyNode): ParameterShape {
  if (parameter.type === 'AssignmentPattern') return { ...shapeOf(parameter.left), hasDefault: true };
  if (parameter.type === 'ObjectPattern')
    return { keys: parameter.properties.flatMap((each) => keyOf(each) ?? []) };
  return parameter.type === 'Identifier' ? { name: parameter.name } : {};
}

export function parametersOf(node: AnyNode | undefined): ParameterShape[] {
  if (!isFunction(node)) return [];
  const length = (node.params.at(-1)?.end ?? 0) - (node.params[0]?.start ?? 0);
  return length > MAX_PARAMETERS_LENGTH ? [] : node.params.map(shapeOf);
}

/** For `module.exports = …` and `exports.name = …`: the export's name, and its value. */
export function commonJsExportIn(statement: AnyNode): { name: string; value: AnyNode } | undefined {
  if (statement.type !== 'ExpressionStatement' || statement.expression.type !== 'AssignmentExpression')
    return undefined;
  const { left, right: value } = statement.expression;
  if (isMember(left, 'module', 'exports')) return { name: '', value };
  if (left.type !== 'MemberExpression') return undefined;
  const name =
    isNamed(left.object, 'exports') || isMember(left.object, 'module', 'exports') ? keyOf(left) : undefined;
  return name ? { name, value } : undefined;
}

function ofExpression(name: string, access: string, node: AnyNode, { names }: Script): Candidate {
  const mention = unwrap(node);
  return { name, access, value: names.valueOf(node), variable: names.variableOf(mention), mention };
}

function ofVariable(variable: Variable, name = variable.name): Candidate {
  return { name, access: variable.name, value: variable.value, variable };
}

function takeDefaultExport(node: ExportDefaultDeclaration, script: Script, edits: Edits): Candidate[] {
  const { declaration } = node;
  const id = declaration.type.endsWith('Declaration')
    ? (declaration as { id?: { name: string } }).id
    : undefined;
  if (id) {
    edits.replace({ start: node.start, end: declaration.start }, ';');
    const variable = script.names.scopeOf(node).find(id.name);
    return variable ? [ofVariable(variable, 'default')] : [];
  }
  const keywords = script.code.slice(node.start, declaration.start).indexOf('default') + 'default'.length;
  edits.replace({ start: node.start, end: node.start + keywords }, `const ${DEFAULT_VARIABLE} =`);
  edits.wrap(node, '', ';');
  return [ofExpression('default', DEFAULT_VARIABLE, declaration, script)];
}

function takeNamedExports(
  node: ExportNamedDeclaration,
  script: Script,
  edits: Edits,
  byStatement: Variable[],
): Candidate[] {
  const { declaration, specifiers } = node;
  edits.replace({ start: node.start, end: declaration?.start ?? node.end }, ';');
  if (declaration) return byStatement.map((variable) => ofVariable(variable));
  return specifiers.flatMap(({ local, exported }) => {
    const variable = script.names.variableOf(local);
    const name = exported.type === 'Identifier' ? exported.name : String(exported.value);
    return variable ? [{ ...ofVariable(variable, name), mention: local }] : [];
  });
}

/** The variables that a declaration at the top level makes. */
function variablesOf(
  declaration: AnyNode | null | undefined,
  byDeclaration: Map<AnyNode, Variable[]>,
): Variable[] {
  const parts = declaration?.type === 'VariableDeclaration' ? declaration.declarations : [declaration];
  return parts.flatMap((part) => (part && byDeclaration.get(part)) ?? []);
}

function takeExports(script: Script, edits: Edits, topLevel: Variable[]): Candidate[] {
  const byDeclaration = new Map<AnyNode, Variable[]>();
  for (const variable of topLevel) {
    const siblings = byDeclaration.get(variable.declaration) ?? [];
    byDeclaration.set(variable.declaration, siblings);
    siblings.push(variable);
  }
  const hasOwnModule = topLevel.some(({ name }) => name === 'module' || name === 'exports');
  return script.program.body.flatMap((node): Candidate[] => {
    if (isOnlyType(node) && 'declare' in node) edits.replace(node, ';');
    if (node.type === 'ExportAllDeclaration' || (node.type === 'ExportNamedDeclaration' && node.source))
      throw new ScriptProblem(
        'A script cannot export from another module; import it, and return a value',
        node.start,
      );
    if (node.type === 'ExportDefaultDeclaration') return takeDefaultExport(node, script, edits);
    if (node.type === 'ExportNamedDeclaration')
      return takeNamedExports(node, script, edits, variablesOf(node.declaration, byDeclaration));

    const { name, value } = commonJsExportIn(node) ?? {};
    if (value === undefined || hasOwnModule) return [];
    const owner = `${HELPERS}.module.exports`;
    if (!name) return [ofExpression('default', owner, value, script)];
    return [{ ...ofExpression(name, `${owner}[${literal(name)}]`, value, script), owner }];
  });
}

/** The functions of `export default { run() {} }` count as exports. */
function functionsIn({ value, access: owner }: Candidate, script: Script): Candidate[] {
  if (value?.type !== 'ObjectExpression') return [];
  const members = value.properties.flatMap((property) => {
    const name = keyOf(property);
    if (name === undefined || property.type !== 'Property' || property.kind !== 'init') return [];
    return [{ ...ofExpression(name, `${owner}[${literal(name)}]`, property.value, script), owner }];
  });
  return members.filter((member) => isFunction(member.value));
}

/** Whether anything but its own body and the exports mentions the function. */
function isUsed({ variable }: Candidate, mentions: ReadonlySet<AnyNode | undefined>): boolean {
  if (variable === undefined) return false;
  const { start, end } = variable.declaration;
  return variable.uses.some(
    ({ place: { node } }) => !mentions.has(node) && (node.start < start || node.start >= end),
  );
}

/** Whether the author chose not to call it: the call is commented out, or the script goes on to log something else. */
function isHeldBack({ name, value }: Candidate, { code, program }: Script): boolean {
  const lastLog = program.body.findLast(isLog);
  if (lastLog && lastLog.start >= (value?.end ?? 0)) return true;
  return [...code.matchAll(COMMENTED_CALL)].some(([, called]) => called === name);
}

function entryFor({ access, value, owner }: Candidate, isExplicit: boolean): Entry {
  const result = `${HELPERS}.call(${access}, ${literal(parametersOf(value))}, ${owner ?? 'undefined'})`;
  return { result, isExplicit, start: value?.start ?? 0 };
}

function preferred(functions: Candidate[]): Candidate | undefined {
  return ENTRY_NAMES.flatMap((name) => functions.find((each) => each.name === name) ?? [])[0];
}

function onlyOne(functions: Candidate[]): Candidate | undefined {
  const [first, second] = functions;
  if (second === undefined) return first;
  const problem = `The script defines ${first?.name} and ${second.name}, but calls neither; call the one that should run`;
  throw new ScriptProblem(problem, second.value?.start ?? 0);
}

function valuesEntry(values: Candidate[]): Entry | undefined {
  const [first, second] = values;
  if (first === undefined) return undefined;
  const members = values.map(({ name, access }) => `[${literal(name)}]: ${access}`);
  return { result: second ? `{ ${members.join(', ')} }` : first.access, isExplicit: false, start: 0 };
}

/** `onlyDeclares` says that the script does nothing by itself. Without that, a function is called only if it is marked as the entry. */
export function findEntry(script: Script, edits: Edits, onlyDeclares: boolean): Entry | undefined {
  const topLevel = [...script.names.scopeOf(script.program).variables.values()];
  let exports = takeExports(script, edits, topLevel);
  const byDefault = exports.findLast(({ name }) => name === 'default');
  const members = byDefault ? functionsIn(byDefault, script) : [];
  const mentions = new Set([...exports, ...members].map(({ mention }) => mention));
  const unusedAmong = (candidates: Candidate[]): Candidate[] =>
    candidates.filter((each) => isFunction(each.value) && !isUsed(each, mentions));

  if (members.length > 0) exports = members;
  else if (byDefault)
    return isFunction(byDefault.value) && isUsed(byDefault, mentions) ? undefined : entryFor(byDefault, true);

  const entryUnlessHeldBack = (candidate: Candidate): Entry | undefined =>
    isHeldBack(candidate, script) ? undefined : entryFor(candidate, false);
  const exported = unusedAmong(exports);
  const own = unusedAmong(topLevel.map((variable) => ofVariable(variable)));
  const marked = preferred(exported) ?? own.find(({ name }) => name === 'main');
  if (marked) return entryUnlessHeldBack(marked);
  const values = valuesEntry(exports.filter(({ value }) => !isFunction(value)));
  if (!onlyDeclares) return values;
  const chosen = onlyOne(exported) ?? (values ? undefined : (preferred(own) ?? onlyOne(own)));
  return chosen ? entryUnlessHeldBack(chosen) : values;
}
