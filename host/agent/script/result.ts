/**
 * Decides what a script's result is when it does not simply `return` one.
 * @module
 */
import type { AnyNode, ExpressionStatement } from 'acorn';
import { HELPERS, type ParameterShape } from '../../../shared/script-helpers.js';
import { isOnlyType, type Place } from '../../bundle/syntax/tree.js';
import { type Edits, literal } from './edits.js';
import { commonJsExportIn, ENTRY_NAMES, findEntry, parametersOf } from './entry.js';
import { GIVEN_NAMES } from './names.js';
import { isFunction, isLog, isMember, isNamed, keyOf, promiseChainOf, unwrap } from './nodes.js';
import type { Script } from './read.js';

const VALUE = `${HELPERS}.value`;

/** These do nothing where they stand, so a statement before them can still be the last. */
const INERT = new Set(['EmptyStatement', 'FunctionDeclaration', 'ClassDeclaration', 'ImportDeclaration']);

const RESULT_NAME = /^(?:results?|output|answer)$/;

const TESTS_FOR_MAIN =
  /^require\.main\b|\brequire\.main$|import\.meta\.\w+.*process\.argv|process\.argv.*import\.meta/;
const MAX_MAIN_TEST_LENGTH = 200;
const ONLY_REPORTS = /\b(?:console|process)\./;

function isInert(node: AnyNode): boolean {
  if (node.type === 'ExpressionStatement')
    return node.directive === 'use strict' || commonJsExportIn(node) !== undefined;
  if (node.type === 'ExportNamedDeclaration') return !node.declaration || isInert(node.declaration);
  return INERT.has(node.type) || node.type === 'ExportDefaultDeclaration' || isOnlyType(node);
}

/** The statements whose expression, if it is reached, is the last thing that `node` works out. */
function lastStatementsOf(node: AnyNode | null | undefined): ExpressionStatement[] {
  const lastOf = (body: AnyNode[]): ExpressionStatement[] =>
    lastStatementsOf(body.findLast((each) => !isInert(each)));
  switch (node?.type) {
    case 'ExpressionStatement':
      return [node];
    case 'Program':
    case 'BlockStatement':
      return lastOf(node.body.filter(({ type }) => type !== 'BreakStatement'));
    case 'IfStatement':
      return [node.consequent, node.alternate].flatMap(lastStatementsOf);
    case 'TryStatement':
      return [node.block, node.handler?.body].flatMap(lastStatementsOf);
    case 'SwitchStatement':
      return node.cases.flatMap(({ consequent }) =>
        lastOf(consequent.filter(({ type }) => type !== 'BreakStatement')),
      );
    default:
      return [];
  }
}

/** Without the `await`, `void` or `!` that may stand before the call that starts a script. */
function startedBy(expression: AnyNode): AnyNode {
  const node = unwrap(expression);
  if (node.type === 'AwaitExpression') return unwrap(node.argument);
  if (node.type !== 'UnaryExpression') return node;
  const { start } = promiseChainOf(node.argument);
  if (start.type !== 'CallExpression') return node;
  const isIdiom =
    node.operator === 'void' || (node.operator === '!' && start.callee.type === 'FunctionExpression');
  return isIdiom ? unwrap(node.argument) : node;
}

/** Whether the statement calls `main`, or a function that is written in place. */
function startsScript(node: AnyNode): node is ExpressionStatement {
  if (node.type !== 'ExpressionStatement') return false;
  const { start } = promiseChainOf(startedBy(node.expression));
  if (start.type !== 'CallExpression') return false;
  return isFunction(start.callee) || ENTRY_NAMES.some((name) => isNamed(start.callee, name));
}

function asksForGiven({ name = '', keys = [name], hasDefault }: ParameterShape): boolean {
  return !hasDefault && keys.length <= GIVEN_NAMES.length && keys.every((key) => GIVEN_NAMES.includes(key));
}

/** For a test of whether a file is run as a program, such as `require.main === module`: its answer for a script. */
function answerToMainTest(node: AnyNode, code: string): boolean | undefined {
  if (node.type === 'MemberExpression')
    return node.object.type === 'MetaProperty' && keyOf(node) === 'main' ? true : undefined;
  if (node.type !== 'BinaryExpression' || !/^[=!]=/.test(node.operator)) return undefined;
  const isTest =
    node.end - node.start < MAX_MAIN_TEST_LENGTH && TESTS_FOR_MAIN.test(code.slice(node.start, node.end));
  return isTest ? node.operator.startsWith('=') : undefined;
}

class Result {
  readonly #script: Script;
  readonly #edits: Edits;
  /** For each handler that was met, whether it reports a result or a failure. */
  readonly #reporters = new Map<AnyNode, boolean>();

  constructor(script: Script, edits: Edits) {
    this.#script = script;
    this.#edits = edits;
  }

  /** `.then(console.log)` must not lose the result, nor `.catch(console.error)` the failure. */
  keepOutcome(expression: AnyNode): void {
    const { code, names } = this.#script;
    const { start, steps } = promiseChainOf(expression);
    for (const { call, method } of steps) {
      for (const [index, handler] of call.arguments.entries()) {
        const value = names.valueOf(handler);
        const reports = this.#reporters.get(value) ?? ONLY_REPORTS.test(code.slice(value.start, value.end));
        this.#reporters.set(value, reports);
        if (!reports || method === 'finally' || handler.type === 'SpreadElement') continue;
        this.#edits.pass(handler, method === 'then' && index === 0 ? 'keepValue' : 'keepFailure');
      }
    }
    // In `main()`, a parameter named `input` would hide the input.
    if (start.type !== 'CallExpression' || start.arguments.length > 0) return;
    const wanted = parametersOf(names.valueOf(start.callee));
    if (wanted.length === 0 || wanted.length > GIVEN_NAMES.length || !wanted.every(asksForGiven)) return;
    this.#edits.replace(
      { start: start.end - 1, end: start.end },
      `...${HELPERS}.argumentsFor(${literal(wanted)}))`,
    );
  }

  keepValueOf(statement: ExpressionStatement, isNested: boolean): void {
    const { expression } = statement;
    const value = this.#script.names.valueOf(expression);
    // Inside a `try`, the script means to catch the failure.
    const assignment = `${VALUE} = ${isNested ? 'await ' : ''}`;
    if (isFunction(value) && !isNested)
      return this.#edits.wrapStatement(
        statement,
        `${assignment}${HELPERS}.call((`,
        `), ${literal(parametersOf(value))})`,
      );
    this.#edits.wrapStatement(statement, `${assignment}(`, ')');
    const started = startedBy(expression);
    if (expression.type === 'UnaryExpression' && started !== expression)
      this.#edits.replace(
        { start: expression.start, end: expression.start + expression.operator.length },
        '',
      );
    this.keepOutcome(started);
  }

  /** A reporter ends with `process.exit`, which a sandbox does not have. */
  dropExits(): void {
    const inside = new Set<Place>();
    for (const place of this.#reporters.size > 0 ? this.#script.places : []) {
      const { node, parent } = place;
      if (!this.#reporters.get(node) && !(parent && inside.has(parent))) continue;
      inside.add(place);
      if (node.type === 'CallExpression' && isMember(node.callee, 'process', 'exit'))
        this.#edits.replace(node, 'void 0');
    }
  }
}

function onlyDeclares({ program, places, names }: Script): boolean {
  const isDeclaration = (node: AnyNode): boolean =>
    isInert(node) || isLog(node) || node.type.endsWith('Declaration');
  const awaits = places.some(
    ({ node }) => node.type === 'AwaitExpression' && names.scopeOf(node).body.node === program,
  );
  return !awaits && program.body.every(isDeclaration);
}

function lastStatements({ program }: Script): ExpressionStatement[] {
  const last = lastStatementsOf(program).filter((statement) => !isLog(statement));
  const start = last.length === 0 ? program.body.findLast(startsScript) : undefined;
  return start ? [start] : last;
}

/** A script that ends with `const result = …` has worked that out for nothing else than to give it. */
function lastUnusedVariable({ program, names }: Script): string | undefined {
  const last = program.body.findLast((node) => !isInert(node));
  const id = last?.type === 'VariableDeclaration' ? last.declarations.at(-1)?.id : undefined;
  const variable =
    id?.type === 'Identifier' && RESULT_NAME.test(id.name) ? names.scopeOf(program).find(id.name) : undefined;
  return variable?.uses.length === 0 && !isFunction(variable.value) ? variable.name : undefined;
}

/** Gives the expression to return after the script's last statement. */
export function arrangeResult(script: Script, edits: Edits): string {
  const { code, program, places, names } = script;
  const result = new Result(script, edits);
  const last = new Set<AnyNode>(lastStatements(script));
  for (const { node, parent } of places) {
    if (node.type === 'ExpressionStatement' && last.has(node)) {
      result.keepValueOf(node, parent?.node !== program);
    } else if ('isBare' in node) {
      edits.wrapStatement(node, 'void (', ')');
    } else if (
      node.type === 'ReturnStatement' &&
      node.argument &&
      names.scopeOf(node).body.node === program
    ) {
      result.keepOutcome(startedBy(node.argument));
    }
    const answer = answerToMainTest(node, code);
    if (answer !== undefined) edits.replace(node, String(answer));
  }
  result.dropExits();

  const entry = findEntry(script, edits, onlyDeclares(script));
  if (entry === undefined) return lastUnusedVariable(script) ?? VALUE;
  const comesLast = [...last].every(({ start }) => start < entry.start);
  if (entry.isExplicit || comesLast) return `(await ${VALUE}, ${entry.result})`;
  return `(await ${VALUE}) ?? ${entry.result}`;
}
