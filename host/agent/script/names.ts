/**
 * Finds the variables of a script, and which of them each use of a name means.
 * @module
 */
import type { AnyNode, Identifier } from 'acorn';
import type { Place } from '../../bundle/syntax/tree.js';
import { isFunction, unwrap } from './nodes.js';

/** What a script has without declaring it. */
export const GIVEN_NAMES = ['input', 'tools', 'host'];

const BLOCKS = new Set([
  'BlockStatement',
  'CatchClause',
  'ClassExpression',
  'ForStatement',
  'ForInStatement',
  'ForOfStatement',
  'SwitchStatement',
]);
const BODIES = new Set(['Program', 'StaticBlock', 'PropertyDefinition', 'TSModuleBlock']);
const PATTERNS = new Set(['ObjectPattern', 'ArrayPattern', 'RestElement', 'TSParameterProperty']);
const ASSIGNMENTS = new Set(['AssignmentExpression', 'ForInStatement', 'ForOfStatement']);

export class Scope {
  readonly variables = new Map<string, Variable>();
  /** That of the nearest function, or of the script. */
  readonly body: Scope;

  constructor(
    readonly node: AnyNode,
    readonly parent?: Scope,
  ) {
    this.body = parent && BLOCKS.has(node.type) ? parent.body : this;
  }

  get canAwait(): boolean {
    const { node } = this.body;
    return node.type === 'Program' || (isFunction(node) && node.async);
  }

  find(name: string): Variable | undefined {
    return this.variables.get(name) ?? this.parent?.find(name);
  }
}

export interface Variable {
  name: string;
  scope: Scope;
  /** The declarator, function, class, import specifier or catch clause that declares it. */
  declaration: AnyNode;
  isVar: boolean;
  /** What it is declared as, if that is a whole function, class or initial value. */
  value: AnyNode | undefined;
  uses: Use[];
  isReassigned: boolean;
}

export interface Use {
  place: Place<Identifier>;
  scope: Scope;
  isWrite: boolean;
}

function isOnlyLabel({ parent, key }: Place): boolean {
  const owner = parent?.node as { type: string; computed?: boolean };
  if (key === 'property' || key === 'key') return !owner.computed;
  return (
    ['label', 'meta', 'imported', 'exported'].includes(key) || (owner.type === 'TSEnumMember' && key === 'id')
  );
}

/** The outermost pattern that a name is a target of, or the name itself. */
function wholePattern(name: Place): Place {
  let place = name;
  for (let { parent } = place; parent; { parent } = place) {
    const isTarget =
      PATTERNS.has(parent.node.type) ||
      (parent.node.type === 'AssignmentPattern' && place.key === 'left') ||
      (place.key === 'value' && parent.parent?.node.type === 'ObjectPattern');
    if (!isTarget) break;
    place = parent;
  }
  return place;
}

export class Names {
  /** The uses of names that the script does not declare. */
  readonly undeclared: Use[] = [];
  readonly declared: Variable[] = [];
  readonly #scopes = new Map<AnyNode, Scope>();
  readonly #meanings = new Map<AnyNode, Variable>();

  constructor(places: Place[]) {
    const uses: Use[] = [];
    for (const place of places) {
      const { node, parent } = place;
      const outer = parent && this.scopeOf(parent.node);
      const opensScope = isFunction(node) || BLOCKS.has(node.type) || BODIES.has(node.type);
      const scope = outer && !opensScope ? outer : new Scope(node, outer);
      this.#scopes.set(node, scope);
      if (node.type !== 'Identifier' || isOnlyLabel(place)) continue;

      const pattern = wholePattern(place);
      const owner = pattern.parent?.node.type ?? '';
      if (
        ['id', 'params', 'param'].includes(pattern.key) ||
        (owner.startsWith('Import') && pattern.key === 'local')
      ) {
        this.#declare(node, pattern, scope);
      } else {
        const isWrite = owner === 'UpdateExpression' || (pattern.key === 'left' && ASSIGNMENTS.has(owner));
        uses.push({ place: place as Place<Identifier>, scope, isWrite });
      }
    }
    for (const use of uses) this.#resolve(use);
  }

  #declare(id: Identifier, pattern: Place, inner: Scope): void {
    const { node: declaration, parent } = pattern.parent as Place;
    const isVar = parent?.node.type === 'VariableDeclaration' && parent.node.kind === 'var';
    const isWhole = pattern.node === id && pattern.key === 'id';
    let scope = isVar ? inner.body : inner;
    if (isWhole && declaration.type === 'FunctionDeclaration') scope = inner.parent as Scope;

    const earlier = scope.variables.get(id.name);
    if (earlier) {
      earlier.isReassigned = true;
      return;
    }
    const whole = declaration.type === 'VariableDeclarator' ? declaration.init : declaration;
    const value = isWhole && whole ? unwrap(whole) : undefined;
    const variable = { name: id.name, scope, declaration, isVar, value, uses: [], isReassigned: false };
    scope.variables.set(id.name, variable);
    this.declared.push(variable);
  }

  #resolve(use: Use): void {
    const { node } = use.place;
    const variable = use.scope.find(node.name);
    (variable?.uses ?? this.undeclared).push(use);
    if (variable === undefined) return;
    variable.isReassigned ||= use.isWrite;
    this.#meanings.set(node, variable);
  }

  /** For a function or a block, the scope inside it. */
  scopeOf(node: AnyNode): Scope {
    return this.#scopes.get(node) as Scope;
  }

  variableOf(node: AnyNode): Variable | undefined {
    return this.#meanings.get(node);
  }

  /** For the name of a variable that never changes, what it was declared as. Any other node stands for itself. */
  valueOf(node: AnyNode): AnyNode {
    const variable = this.variableOf(unwrap(node));
    return variable?.value && !variable.isReassigned ? variable.value : unwrap(node);
  }

  /** Whether `node` is `tools` or `host`, and not a variable that the script has given another value. */
  isTools(node: AnyNode): boolean {
    const isNamedSo = node.type === 'Identifier' && (node.name === 'tools' || node.name === 'host');
    return isNamedSo && this.variableOf(node)?.value === undefined;
  }

  /** Every name that holds a value somewhere in the script, apart from classes and functions. */
  variables(): string[] {
    const own = this.declared.filter(({ value }) => !isFunction(value) && !value?.type.startsWith('Class'));
    const assigned = this.undeclared.filter(({ isWrite }) => isWrite);
    return [...GIVEN_NAMES, ...own.map(({ name }) => name), ...assigned.map(({ place }) => place.node.name)];
  }
}
