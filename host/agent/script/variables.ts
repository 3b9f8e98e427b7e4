/**
 * Lets a script use variables as models do: undeclared, or with the names of what it is given.
 * @module
 */
import { HELPERS } from '../../../shared/script-helpers.js';
import type { Place } from '../../bundle/syntax/tree.js';
import { type Edits, literal } from './edits.js';
import { GIVEN_NAMES, type Use, type Variable } from './names.js';
import type { Script } from './read.js';

const COMMON_JS_NAMES = ['module', 'exports'];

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

export function provideVariables({ names }: Script, edits: Edits): void {
  for (const variable of names.declared) {
    if (GIVEN_NAMES.includes(variable.name)) readGivenUntilDeclared(variable, edits);
  }
  const used = new Set(names.undeclared.map(({ place }) => place.node.name));
  for (const name of COMMON_JS_NAMES) if (used.has(name)) edits.prelude.push(`let { ${name} } = ${HELPERS};`);

  // A name that is only ever updated, as in `total += 1`, is more likely misspelt.
  const assignments = names.undeclared.filter(({ place: { parent }, isWrite }) => {
    const owner = parent?.node;
    return (
      isWrite &&
      owner?.type !== 'UpdateExpression' &&
      !(owner?.type === 'AssignmentExpression' && owner.operator !== '=')
    );
  });
  const assigned = new Set(assignments.map(({ place }) => place.node.name));
  if (assigned.size > 0) edits.prelude.push(`${HELPERS}.declare(globalThis, ${literal([...assigned])});`);
}
