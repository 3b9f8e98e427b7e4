/**
 * Takes from `@types/node` the modules that a peer has, less the members that it lacks.
 * @module
 */
import ts from 'typescript';
import { nodeModuleNamed } from '../../shared/node-modules.js';
import { isType, nameOf, parse, statementsOf, textOf, type Inventory, type Rewrite } from './syntax.js';

const FOLDER = 'node_modules/@types/node';

/** The files of the modules that are not in a file of their own name. */
const FILES: Record<string, string[]> = {
  buffer: ['buffer', 'buffer.buffer'],
  'path/posix': ['path'],
  'path/win32': ['path'],
  'util/types': ['util'],
  process: [],
  'stream/web': [],
};

const GLOBAL_FILES = ['compatibility/disposable', 'compatibility/iterators', 'globals'];

/** Declarations that describe what a peer lacks, or that `additions.d.ts` replaces. */
const DROPPED = new Set([
  ...['gc', 'Global', 'GCFunction', 'GCOptions', 'urlToHttpOptions', 'DiffieHellmanGroup'],
  ...['DiffieHellmanGroupConstructor', 'EventEmitterReferencingAsyncResource'],
  ...['EventEmitterAsyncResourceOptions', 'URLSearchParamsIterator'],
]);

/** Node's later names for these classes. */
const RENAMED: Record<string, string> = { Cipher: 'Cipheriv', Decipher: 'Decipheriv' };

/** The namespaces, classes and interfaces whose members are a module's exports. */
const EXPORT_HOLDERS = ['assert', 'EventEmitter', 'Stream', 'PlatformPath'];

interface Context {
  inventory: Inventory;
  /** The globals and types that come from the web's library. */
  webNames: Set<string>;
}

function isValue(node: ts.Node): boolean {
  if (ts.isModuleDeclaration(node)) return statementsOf(node).some(isValue);
  return ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node) || ts.isVariableStatement(node);
}

/** The name of the module, namespace, class or interface of which a node is a direct member. */
function ownerOf({ parent }: ts.Node): string | undefined {
  if (ts.isModuleBlock(parent)) return nameOf(parent.parent);
  return ts.isClassDeclaration(parent) || ts.isInterfaceDeclaration(parent) ? nameOf(parent) : undefined;
}

function isExport(node: ts.Node, module: string): boolean {
  const owner = ownerOf(node) ?? '';
  if (ts.isClassElement(node)) {
    const isStatic = ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Static;
    return isStatic !== 0 && EXPORT_HOLDERS.includes(owner);
  }
  if (ts.isTypeElement(node)) return owner === 'PlatformPath';
  if (!isValue(node) || nameOf(node) === 'global') return false;
  if (owner !== module) return EXPORT_HOLDERS.includes(owner);
  return !['path', ...EXPORT_HOLDERS].includes(nameOf(node) ?? '');
}

function rewriteFor(module: string, { inventory, webNames }: Context): Rewrite {
  const members = inventory.modules[module]!;
  return (node) => {
    if (ts.isImportDeclaration(node)) {
      const isMissing = !nodeModuleNamed((node.moduleSpecifier as ts.StringLiteral).text);
      return isMissing || /\bas _(URL|Text)/.test(node.getText()) ? '' : undefined;
    }
    if (ts.isIdentifier(node)) return ts.isClassDeclaration(node.parent) ? RENAMED[node.text] : undefined;
    const [name, owner] = [nameOf(node), ownerOf(node)];
    if (name === undefined || owner === undefined) return undefined;
    if (DROPPED.has(name)) return '';
    // A web API has one type, whether it is reached as a global or through a module.
    if (owner === 'global' && webNames.has(name)) return '';
    if (owner === 'webcrypto')
      return isType(node) && webNames.has(name) ? `type ${name} = globalThis.${name};` : '';
    if (owner === 'constants' && module === 'crypto')
      return inventory.cryptoConstants.includes(name) ? undefined : '';
    if (!isExport(node, module)) return undefined;
    if (!members.includes(RENAMED[name] ?? name)) return '';
    return ts.isClassDeclaration(node) && webNames.has(name) ? aliasOfGlobal(name) : undefined;
  };
}

function aliasOfGlobal(name: string): string {
  return `    export import ${name} = globalThis.${name};`;
}

function bodyOf(module: string, context: Context): string {
  if (module === 'stream/web') {
    const types = [...context.webNames].filter((name) =>
      /Stream|^Underlying|Queuing|^Transformer/.test(name),
    );
    return types.map((name) => `\n${aliasOfGlobal(name)}`).join('');
  }
  const rewrite = rewriteFor(module, context);
  return (FILES[module] ?? [module])
    .flatMap((file) => parse(`${FOLDER}/${file}.d.ts`).statements.filter(ts.isModuleDeclaration))
    .filter((declaration) => nameOf(declaration) === module)
    .flatMap(statementsOf)
    .map((statement) => textOf(statement, rewrite))
    .join('');
}

/** Declares a module under both of its names. `additions` is text for its body. */
export function moduleDeclaration(module: string, additions: string, context: Context): string {
  const body = bodyOf(module, context) + additions;
  const again = /^\s*export = /m.test(body)
    ? `import whole = require("${module}");\n    export = whole;`
    : `export * from "${module}";`;
  return `declare module "${module}" {${body}\n}\ndeclare module "node:${module}" {\n    ${again}\n}`;
}

/** `global`, `process`, V8's additions to `Error`, and the `NodeJS` namespace of types. */
export function nodeGlobals(): string {
  const drop: Rewrite = (node) => (ts.isStatement(node) && DROPPED.has(nameOf(node) ?? '') ? '' : undefined);
  const plain = GLOBAL_FILES.flatMap((file) => [...parse(`${FOLDER}/${file}.d.ts`).statements]);
  const typedArrays = parse(`${FOLDER}/globals.typedarray.d.ts`)
    .statements.filter(ts.isModuleDeclaration)
    .flatMap(statementsOf);
  return [
    ...plain.map((statement) => textOf(statement, drop)),
    ...typedArrays.map((statement) => `\ndeclare ${statement.getText()}`),
  ].join('');
}

/** What `process.getBuiltinModule` gives for each name. */
export function builtinModules(modules: string[]): string {
  const members = modules.map((module) => `        "${module}": typeof import("${module}");\n`);
  return `declare namespace NodeJS {\n    interface BuiltinModules {\n${members.join('')}    }\n}`;
}
