/**
 * Handles a script's `import` and `require`. Node's modules are linked without a build, and packages are left to one.
 * @module
 */
import type { AnyNode, ImportDeclaration } from 'acorn';
import { nodeModuleNamed } from '../../../shared/node-modules.js';
import { quote } from '../../../shared/options.js';
import { HELPERS } from '../../../shared/script-helpers.js';
import { packageNameOf } from '../../support/package-names.js';
import { type Edits, literal } from './edits.js';
import { isNamed } from './nodes.js';
import { ScriptProblem } from './problem.js';
import type { Script } from './read.js';

interface Import {
  node: AnyNode;
  /** Absent if it is computed. */
  specifier: string | undefined;
}

function textOf(node: AnyNode | undefined): string | undefined {
  if (node?.type === 'TemplateLiteral' && node.expressions.length === 0)
    return node.quasis[0]?.value.cooked ?? undefined;
  return node?.type === 'Literal' ? String(node.value) : undefined;
}

function importsIn({ places, names }: Script): Import[] {
  return places.flatMap(({ node }): Import[] => {
    if (node.type === 'ImportDeclaration' || node.type === 'ImportExpression')
      return [{ node, specifier: textOf(node.source) }];
    const isRequire =
      node.type === 'CallExpression' && isNamed(node.callee, 'require') && !names.variableOf(node.callee);
    return isRequire ? [{ node, specifier: textOf(node.arguments[0]) }] : [];
  });
}

/** It may import only types, or be left from a template. Neither is a reason to fail. */
function isUnused(node: AnyNode, { names }: Script): boolean {
  if (node.type !== 'ImportDeclaration' || node.specifiers.length === 0) return false;
  return node.specifiers.every(({ local }) => !names.scopeOf(node).find(local.name)?.uses.length);
}

function checkAllowed({ node, specifier }: Import, modules: readonly string[]): void {
  if (specifier === undefined || nodeModuleNamed(specifier)) return;
  if (modules.includes(specifier) || modules.includes(packageNameOf(specifier) ?? '')) return;
  const allowed = [...modules, "Node's modules that do no I/O"].join(', ');
  const problem = `Cannot import ${quote(specifier)}: use the global tools for files and the network. A script can import only ${allowed}`;
  throw new ScriptProblem(problem, node.start);
}

function linkStatement({ specifiers, source }: ImportDeclaration): string {
  const namespace = `${HELPERS}.namespaceOf(${literal(source.value)})`;
  const declarations = specifiers.map((specifier) => {
    const { name } = specifier.local;
    if (specifier.type === 'ImportNamespaceSpecifier') return `const ${name} = ${namespace};`;
    if (specifier.type === 'ImportDefaultSpecifier') return `const ${name} = ${namespace}.default;`;
    const { imported } = specifier;
    return `const ${name} = ${namespace}[${literal(imported.type === 'Identifier' ? imported.name : imported.value)}];`;
  });
  return declarations.join(' ');
}

/** Says whether the script needs a build, and gives the specifiers of what it imports. */
export function linkImports(
  script: Script,
  edits: Edits,
  modules: readonly string[],
): { needsBuild: boolean; specifiers: string[] } {
  const imports: Import[] = [];
  for (const found of importsIn(script)) {
    if (isUnused(found.node, script)) edits.replace(found.node, ';');
    else imports.push(found);
  }
  for (const found of imports) checkAllowed(found, modules);
  const specifiers = imports.flatMap(({ specifier }) => specifier ?? []);
  if (script.language === 'ts' || !specifiers.every(nodeModuleNamed)) return { needsBuild: true, specifiers };

  for (const { node } of imports) {
    if (node.type === 'ImportExpression')
      edits.replace({ start: node.start, end: node.start + 'import'.length }, `${HELPERS}.import`);
    if (node.type !== 'ImportDeclaration') continue;
    edits.prelude.push(linkStatement(node));
    edits.replace(node, ';');
  }
  if (script.names.undeclared.some(({ place }) => place.node.name === 'require'))
    edits.prelude.push(`const { require } = ${HELPERS};`);
  return { needsBuild: false, specifiers };
}
