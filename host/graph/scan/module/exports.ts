/**
 * Reads the names of a module's grants from its syntax. A name whose value is computed may be a grant or a
 * group, and counts as both. So grants are missed only if the top-level names themselves are computed.
 * @module
 */
import type { AnyNode, AssignmentExpression, Identifier, Literal, ObjectExpression, Program } from 'acorn';
import { INTEROP_EXPORTS } from '../../../config/grants-module.js';
import { referencesIn } from './references.js';

export interface Exports {
  /** The line of each grant, by its full name. The empty name means that there may be more top-level names. */
  grants: Map<string, number>;
  /** Each `export * from`. */
  stars: { specifier: string; line: number }[];
}

type Path = readonly string[];

/** As deep as a host lets groups go, with the grant's own name. */
const MAX_PATH_STEPS = 5;

/** Objects may share members, so that a few lines stand for very many. */
const MAX_VALUES = 20_000;
const MAX_NESTING = 64;

function textOf(name: Identifier | Literal): string {
  return name.type === 'Identifier' ? name.name : String(name.value);
}

function keyOf(key: AnyNode, isComputed: boolean): string | undefined {
  return key.type === 'Literal' || (key.type === 'Identifier' && !isComputed) ? textOf(key) : undefined;
}

function lineOf(node: AnyNode): number {
  return node.loc!.start.line;
}

/** For `exports.a` or `module.exports.a`: the steps below the exports, and the variable at the start. */
function exportAt(node: AnyNode): { path: Path; start: Identifier } | undefined {
  const steps: (string | undefined)[] = [];
  let start = node;
  for (; start.type === 'MemberExpression'; start = start.object)
    steps.push(keyOf(start.property, start.computed));
  if (start.type !== 'Identifier') return undefined;
  const isExports = start.name === 'exports' || (start.name === 'module' && steps.pop() === 'exports');
  return isExports && steps.every((step) => step !== undefined)
    ? { path: steps.reverse(), start }
    : undefined;
}

class ExportReader {
  readonly exports: Exports = { grants: new Map(), stars: [] };
  readonly #variables = new Map<string, AnyNode>();
  /** The uses of variables that have been accounted for. */
  readonly #followed = new Set<Identifier>();
  /** The groups that each variable stands for. */
  readonly #groups = new Map<string, Path[]>();
  #valuesLeft = MAX_VALUES;

  constructor(program: Program) {
    for (const statement of program.body) {
      const declaration = statement.type === 'ExportNamedDeclaration' ? statement.declaration : statement;
      if (declaration?.type !== 'VariableDeclaration') continue;
      for (const { id, init } of declaration.declarations) {
        if (id.type === 'Identifier' && init) this.#variables.set(id.name, init);
      }
    }
    for (const statement of program.body) this.#readStatement(statement);
    this.#addChangedGroups(referencesIn(program));
  }

  #addChangedGroups(references: Map<string, Identifier[]>): void {
    for (const name of ['module', 'exports']) this.#groups.set(name, [[]]);
    for (const [name, paths] of this.#groups) {
      const other = references.get(name)?.find((use) => !this.#followed.has(use));
      if (other) for (const path of paths) this.#add(path, other);
    }
  }

  #readStatement(statement: AnyNode): void {
    if (statement.type === 'ExportDefaultDeclaration') this.#readValue([], statement.declaration);
    if (statement.type === 'ExpressionStatement') this.#readCommonJs(statement.expression);
    if (statement.type === 'ExportAllDeclaration') {
      if (statement.exported) this.#add(this.#pathOf(statement.exported), statement);
      else this.exports.stars.push({ specifier: textOf(statement.source), line: lineOf(statement) });
    }
    if (statement.type !== 'ExportNamedDeclaration') return;
    for (const { local, exported } of statement.specifiers) {
      if (statement.source) this.#add(this.#pathOf(exported), local);
      else this.#readValue(this.#pathOf(exported), local);
    }
    const { declaration } = statement;
    if (declaration?.type === 'VariableDeclaration')
      for (const { id } of declaration.declarations) this.#readPattern(id);
    else if (declaration) this.#add([declaration.id.name], declaration);
  }

  /** The members of a default export are grants themselves. */
  #pathOf(exported: Identifier | Literal): Path {
    return textOf(exported) === 'default' ? [] : [textOf(exported)];
  }

  #readPattern(pattern: AnyNode | null): void {
    if (pattern?.type === 'Identifier') this.#readValue([pattern.name], pattern);
    if (pattern?.type === 'ObjectPattern') for (const each of pattern.properties) this.#readPattern(each);
    if (pattern?.type === 'ArrayPattern') for (const each of pattern.elements) this.#readPattern(each);
    if (pattern?.type === 'Property') this.#readPattern(pattern.value);
    if (pattern?.type === 'RestElement') this.#readPattern(pattern.argument);
    if (pattern?.type === 'AssignmentPattern') this.#readPattern(pattern.left);
  }

  #readCommonJs(expression: AnyNode): void {
    if (expression.type === 'AssignmentExpression') this.#readAssignment(expression);
    if (expression.type !== 'CallExpression') return;
    // Object.defineProperty(exports, "__esModule", …), as compilers write.
    const [target, key] = expression.arguments;
    const found = target && exportAt(target);
    if (found && key?.type === 'Literal' && key.value === '__esModule') this.#followed.add(found.start);
  }

  #readAssignment(assignment: AssignmentExpression): void {
    const paths: Path[] = [];
    let value: AnyNode = assignment;
    for (; value.type === 'AssignmentExpression'; value = value.right) {
      const found = exportAt(value.left);
      if (!found) break;
      this.#followed.add(found.start);
      paths.push(found.path);
    }
    for (const path of paths) this.#readValue(path, value);
  }

  #readValue(path: Path, value: AnyNode, nesting = 0): void {
    if (value.type === 'UnaryExpression' && value.operator === 'void') return;
    if (--this.#valuesLeft < 0 || nesting > MAX_NESTING || path.length >= MAX_PATH_STEPS)
      return this.#add(path, value);
    if (value.type === 'ObjectExpression') return this.#readObject(path, value, nesting + 1);
    const held = value.type === 'Identifier' ? this.#variables.get(value.name) : undefined;
    if (value.type !== 'Identifier' || held?.type !== 'ObjectExpression') return this.#add(path, value);
    this.#followed.add(value);
    if (!this.#groups.has(value.name)) this.#groups.set(value.name, []);
    this.#groups.get(value.name)!.push(path);
    this.#readObject(path, held, nesting + 1);
  }

  #readObject(path: Path, object: ObjectExpression, nesting: number): void {
    for (const member of object.properties) {
      if (this.#valuesLeft < 0) return this.#add(path, member);
      const key = member.type === 'Property' ? keyOf(member.key, member.computed) : undefined;
      if (member.type === 'SpreadElement') this.#readValue(path, member.argument, nesting);
      else if (key === undefined) this.#add(path, member);
      else this.#readValue([...path, key], member.value, nesting);
    }
  }

  #add(path: Path, node: AnyNode): void {
    const name = path.join('.');
    if (!INTEROP_EXPORTS.includes(name) && !this.exports.grants.has(name))
      this.exports.grants.set(name, lineOf(node));
  }
}

export function exportsOf(program: Program): Exports {
  return new ExportReader(program).exports;
}
