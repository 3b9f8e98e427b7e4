/**
 * Writes the declarations behind `peerward/globals`. The lazy modules' descriptors say which globals and modules
 * there are, and a peer on the built package says which members they have.
 * @module
 */
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import ts from 'typescript';
import type * as peerward from '../../host/index.js';
import { LAZY_MODULES } from '../../peer/runtime/lazy-modules/index.js';
import { DECLARATION_PACKAGES, noticesFor } from '../notices.js';
import { builtinModules, moduleDeclaration, nodeGlobals } from './node.js';
import { nameOf, parse, statementsOf, textOf, type Inventory } from './syntax.js';
import { webDeclarations } from './web.js';

const OUTPUT = 'dist/types/peer-globals.d.ts';

/** The harness's own globals that the web's library declares. Its timers are Node's. */
const HARNESS_GLOBALS = ['Console', 'queueMicrotask'];

async function takeInventory(modules: string[]): Promise<Inventory> {
  const { createHost } = (await import(pathToFileURL('dist/index.js').href)) as typeof peerward;
  await using host = createHost({ workers: 1, limits: { timeoutMs: 120_000 } });
  const probe = await host.load('scripts/peer-types/probe.js');
  return (await probe.call('list', modules)).value as Inventory;
}

async function header(): Promise<string> {
  const library = await readFile('node_modules/typescript/lib/lib.webworker.d.ts', 'utf8');
  const typeScriptNotice = library.slice(0, library.indexOf('*/') + 2);
  const nodeNotice = noticesFor(DECLARATION_PACKAGES.filter((folder) => folder.endsWith('/node')));
  return [
    '// The globals and modules of a peerward peer. This file is generated. It holds changed parts of',
    "// TypeScript's lib.webworker.d.ts and of @types/node, under the notices below and in ../NOTICES.txt.",
    typeScriptNotice,
    `/*! ${nodeNotice}*/`,
    '/// <reference lib="es2023" />',
  ].join('\n');
}

const descriptors = Object.values(LAZY_MODULES);
const globals = descriptors.flatMap((descriptor) => descriptor.globals ?? []);
const modules = descriptors.flatMap((descriptor) => descriptor.nodeModules ?? []).sort();
const inventory = await takeInventory(modules);

const additions = parse('scripts/peer-types/additions.d.ts').statements;
const moduleAdditions = additions
  .filter(ts.isModuleDeclaration)
  .filter(({ name }) => modules.some((module) => module === name.text));
const globalAdditions = additions.filter((statement) => !moduleAdditions.some((each) => each === statement));

const declared = new Set(globalAdditions.flatMap((statement) => nameOf(statement) ?? []));
const web = webDeclarations([...globals, ...HARNESS_GLOBALS], declared, inventory);
const context = { inventory, webNames: new Set(web.keys()) };

function additionsTo(module: string): string {
  const statements = moduleAdditions.filter(({ name }) => name.text === module).flatMap(statementsOf);
  return statements.map((statement) => textOf(statement)).join('');
}

const parts = [
  await header(),
  ...web.values(),
  nodeGlobals(),
  ...globalAdditions.map((statement) => textOf(statement)),
  builtinModules(modules),
  ...modules.map((module) => moduleDeclaration(module, additionsTo(module), context)),
];
await mkdir('dist/types', { recursive: true });
await writeFile(OUTPUT, `${parts.join('\n')}\n`);
