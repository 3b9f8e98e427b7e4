/**
 * `peerward registry`: publishes, resolves and discovers verified components.
 * @module
 */
import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { quote } from '../../../shared/options.js';
import type { Entry, Operation, Registry } from '../../registry/index.js';
import { indentRest } from '../describe-failure.js';
import { collect, moduleFlag, rootFlag, type SourceFlags } from '../flags.js';
import { print, printNote, warn } from '../output.js';

interface StoreFlags {
  store?: string;
  target?: string;
  json?: boolean;
}

interface PublishFlags extends StoreFlags, SourceFlags {
  source: string;
  tests: string;
  adapter?: string;
  proof?: string;
}

interface DiscoverFlags extends StoreFlags {
  capability?: string[];
  contractSignature?: string;
}

async function open(store: string | undefined): Promise<Registry> {
  const { openRegistry } = await import('../../registry/index.js');
  return openRegistry(store);
}

function describeOperation({ name, hasContract, grants, level, reason, mend }: Operation): string {
  if (!hasContract) return `${name}: no contract`;
  const verdict =
    level === 'checked' ? `checked, not proved: ${reason}\nto prove it: ${mend}` : (level ?? 'no ensures');
  const uses = grants.length === 0 ? '' : ` (uses ${grants.join(', ')})`;
  return `${name}${uses}: ${verdict}`;
}

/** Only the content id goes to standard output, so that another program can capture it. */
function report(entry: Entry, json: boolean | undefined): void {
  if (json) return print(JSON.stringify({ ok: true, ...entry }));
  for (const operation of entry.operations) printNote(indentRest(describeOperation(operation)));
  printNote(`tests passed: ${entry.tests.length}`);
  print(entry.cid);
}

async function publish({ store, json, module: modules, ...request }: PublishFlags): Promise<void> {
  const published = await (await open(store)).publish({ ...request, modules });
  for (const warning of published.warnings) warn(warning);
  report(published, json);
}

async function resolve({ store, json, cid, target }: StoreFlags & { cid: string }): Promise<void> {
  const entry = await (await open(store)).resolve(cid, { target });
  report(entry, json);
}

async function discover({ store, json, ...filter }: DiscoverFlags): Promise<void> {
  if (store !== undefined && !existsSync(store)) warn(`there is no folder ${quote(store)}`);
  const found = await (await open(store)).discover(filter);
  if (json) return print(JSON.stringify({ ok: true, ...found }));
  for (const { cid, code, message } of found.rejected) warn(`${cid} ${code}: ${indentRest(message)}`);
  if (found.entries.length === 0) printNote('no entry matches');
  for (const { cid, operations } of found.entries) {
    print(`${cid}  ${indentRest(operations.map(({ name }) => name).join(', '))}`);
  }
}

function addStoreFlags(command: Command): Command {
  return command
    .option('--store <folder>', 'the registry (default: $PEERWARD_REGISTRY, or .peerward/registry)')
    .option('--target <name>', 'the engine; quickjs is the only one')
    .option('--json', 'print the outcome as JSON');
}

export function defineRegistry(program: Command): void {
  const registry = program
    .command('registry')
    .description('publish and find components that are verified each time they are loaded');
  const publishing = registry
    .command('publish')
    .description('prove, test and store a component, and print its content id')
    .requiredOption('--source <peer>', 'a source file or a built bundle')
    .requiredOption('--tests <file>', 'a module that imports the component and exports test_* functions')
    .option('--adapter <module>', 'an entry module that wraps the source')
    .option('--proof <certificate>', 'fail unless this certificate.json matches the generated one')
    .addOption(rootFlag('the nearest folder that contains the source, adapter and tests'))
    .addOption(moduleFlag());
  addStoreFlags(publishing).action(publish);
  const resolving = registry
    .command('resolve')
    .description("check an entry's hashes and proofs, and run its tests")
    .requiredOption('--cid <id>', 'the content id, sha256:…');
  addStoreFlags(resolving).action(resolve);
  const discovering = registry
    .command('discover')
    .description('list the matching entries that pass verification')
    .option('--capability <name>', 'only entries that declare this grant; may be repeated', collect)
    .option('--contract-signature <digest>', 'only entries that have this interface');
  addStoreFlags(discovering).action(discover);
}
