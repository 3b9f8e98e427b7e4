/**
 * Lets a script use variables as models do: undeclared, or with the names of what it is given.
 * @module
 */
import type { AnyNode } from 'acorn';
import { distance } from 'fastest-levenshtein';
import { HELPERS } from '../../../shared/script-helpers.js';
import type { Place } from '../../bundle/syntax/tree.js';
import { type Edits, literal } from './edits.js';
import { GIVEN_NAMES, type Names, type Use, type Variable } from './names.js';
import { isFunction } from './nodes.js';
import type { Script } from './read.js';

const COMMON_JS_NAMES = ['module', 'exports'];
const PROVIDED_NAMES = [...GIVEN_NAMES, ...COMMON_JS_NAMES];

const MIN_TYPO_LENGTH = 4;
const MAX_COMPARED_NAMES = 50;

function isWithin(inner: AnyNode, outer: AnyNode): boolean {
  return inner.start >= outer.start && inner.end <= outer.end;
}

/** A call could not stand in for the name there. */
function mustStayName(name: Place): boolean {
  let place = name;
  while (place.key === 'object' && place.parent) place = place.parent;
  const owner = place.parent?.node.type;
  return owner === 'ExportSpecifier' || (owner === 'NewExpression' && place.key === 'callee');
}

function mayComeTooEarly({ declaration, scope, isVar }: Variable, use: Use): boolean {
  if (use.isWrite || mustStayName(use.place)) return false;
  return use.place.node.start < declaration.end || (!isVar && use.scope.body !== scope.body);
}

/** Until the script's own `input` has a value, the name means the given one, as in `const input = input.list`. */
function readGivenUntilDeclared(variable: Variable, edits: Edits): void {
  const { name, declaration, scope, isVar } = variable;
  if (declaration.type !== 'VariableDeclarator' || scope.parent?.find(name)) return;
  for (const use of variable.uses) {
    if (!mayComeTooEarly(variable, use)) continue;
    const { node, parent } = use.place;
    const key = parent?.node.type === 'Property' && parent.node.shorthand ? `${name}: ` : '';
    edits.wrap(node, `${key}${HELPERS}.ownOrGiven(() => `, `, ${literal(name)}, ${isVar})`);
  }
}

/** A name that is only ever updated, as in `total += 1`, is more likely misspelt. */
function isAssignment({ place: { parent }, isWrite }: Use): boolean {
  const owner = parent?.node;
  const isUpdate =
    owner?.type === 'UpdateExpression' || (owner?.type === 'AssignmentExpression' && owner.operator !== '=');
  return isWrite && !isUpdate;
}

/** As in `totl = total + 1`: it is never read, and a variable in its function has nearly that name. */
function seemsMisspelt(name: string, uses: Use[]): boolean {
  if (name.length < MIN_TYPO_LENGTH || !uses.every(isAssignment)) return false;
  const nearby: string[] = [];
  for (let scope = uses[0]?.scope; scope && nearby.length < MAX_COMPARED_NAMES; scope = scope.parent) {
    for (const known of scope.variables.keys()) if (nearby.push(known) >= MAX_COMPARED_NAMES) break;
  }
  return nearby.some((known) => Math.abs(known.length - name.length) === 1 && distance(known, name) === 1);
}

/** A name that one function assigns and uses alone becomes its own variable, so that concurrent calls do not share it. */
function declareAssigned(names: Names, edits: Edits): void {
  const usesByName = new Map<string, Use[]>();
  for (const use of names.undeclared) {
    const { name } = use.place.node;
    const uses = usesByName.get(name) ?? [];
    usesByName.set(name, uses);
    uses.push(use);
  }
  const shared: string[] = [];
  for (const [name, uses] of usesByName) {
    const owner = uses.find(isAssignment)?.scope.body.node;
    if (!owner || seemsMisspelt(name, uses)) continue;
    const body =
      isFunction(owner) && owner.async && owner.body.type === 'BlockStatement' ? owner.body : undefined;
    const isLocal =
      body && isAssignment(uses[0] as Use) && uses.every(({ place }) => isWithin(place.node, body));
    if (isLocal && !PROVIDED_NAMES.includes(name))
      edits.wrap({ start: body.start + 1, end: body.end - 1 }, `var ${name};`, '');
    else shared.push(name);
  }
  if (shared.length > 0) edits.prelude.push(`${HELPERS}.declare(globalThis, ${literal(shared)});`);
}

export function provideVariables({ names }: Script, edits: Edits): void {
  for (const variable of names.declared) {
    if (GIVEN_NAMES.includes(variable.name)) readGivenUntilDeclared(variable, edits);
  }
  const used = new Set(names.undeclared.map(({ place }) => place.node.name));
  for (const name of COMMON_JS_NAMES) if (used.has(name)) edits.prelude.push(`let { ${name} } = ${HELPERS};`);
  declareAssigned(names, edits);
}
