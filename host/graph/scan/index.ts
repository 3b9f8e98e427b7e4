/**
 * Gathers a capability graph. It imports no module of the user's, reads no secret, and runs code only in the sandbox.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { aListOf, aPlace, aRecord, aString, checkOptions, type Rules } from '../../../shared/options.js';
import { checkRequired } from '../../../shared/wire/arguments.js';
import { toPath } from '../../support/paths.js';
import type { Config } from '../../config/types.js';
import { aKeySource, type KeySource } from '../../receipts/keys.js';
import { readLimits, type GraphLimits, type Limits } from '../model/limits.js';
import type { Snapshot } from '../model/types.js';
import { addMcpConfig } from './agents/mcp-config.js';
import { addSkill } from './agents/skill.js';
import { findAgentFiles } from './agents/walk.js';
import { findConfig } from './config/find-config.js';
import { addConfig } from './config/project.js';
import { addFacts } from './facts.js';
import { Folder } from './folder.js';
import { addLedger } from './ledger.js';
import { withRepositoryPaths } from './repository.js';
import { Scan } from './scan.js';

/** Options for `scanGraph`. */
export interface ScanOptions {
  /** The config file's path. Default: the config at the top of the scanned folder, or else the only one below it. */
  config?: string | undefined;
  /** A ledger's folder. Its receipts show which operations and grants were really used. */
  ledger?: string | undefined;
  /** The ledger's public key. Without it, the scan uses the key stored in the ledger, which anyone could forge. */
  ledgerKey?: KeySource | undefined;
  /** Paths of NDJSON files with nodes and edges from other tools. */
  facts?: readonly string[] | undefined;
  /** Overrides for the default limits, such as `{ nodes: 500_000 }`. */
  limits?: GraphLimits | undefined;
}

const MAX_FACT_FILES = 1024;

/** A scan of the wrong folder must not pass a check. */
const NOTHING_FOUND = 'no config, MCP server, skill or fact was found; check which folder is scanned';

const SCAN_RULES: Rules<ScanOptions> = {
  config: aString,
  ledger: aString,
  ledgerKey: aKeySource,
  facts: aListOf(aString, MAX_FACT_FILES),
  limits: aRecord,
};

function checkArguments(dir: string | URL, options: ScanOptions): void {
  checkOptions(options, SCAN_RULES, 'scanGraph');
  checkRequired(dir, aPlace, 'the folder', 'scanGraph');
  if (options.ledgerKey !== undefined && options.ledger === undefined) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      "a ledger's key was passed with no ledger; pass the ledger's folder too",
    );
  }
}

/**
 * Builds the capability graph of the project in `dir`. It reads no secrets, and runs the project's code only in a
 * sandbox. A file that cannot be read marks the snapshot incomplete instead of rejecting the promise. It rejects
 * if `dir` has no config of its own and several in subfolders, unless `options.config` names one.
 *
 * @example
 * ```js
 * const snapshot = await scanGraph('.');
 * await writeSnapshot('graph.json', snapshot);
 * ```
 */
export async function scanGraph(dir: string | URL, options: ScanOptions = {}): Promise<Snapshot> {
  checkArguments(dir, options);
  const limits = readLimits(options.limits);
  const scan = new Scan(await Folder.confined(toPath(dir)), limits);
  const { mcpConfigs, skills, nestedConfigs } = await findAgentFiles(scan);
  const config = await findConfig(scan, options.config, nestedConfigs);
  const project = config && (await addConfig(scan, config));
  for (const file of mcpConfigs) await addMcpConfig(scan, file, project);
  for (const file of skills) await addSkill(scan, file);
  if (options.ledger !== undefined) await addLedger(scan, project, options.ledger, options.ledgerKey);
  await addFacts(scan, options.facts ?? []);
  if (scan.graph.isBlank && mcpConfigs.length + skills.length === 0) scan.graph.leftOut(NOTHING_FOUND);
  return withRepositoryPaths(scan.build(), scan.folder.root, scan.outsideFiles);
}

/** For a config that is about to be run, and so is trusted: its files may be anywhere. Nothing is walked. */
export async function scanConfig(config: Config, limits: Limits): Promise<Snapshot> {
  const scan = new Scan(Folder.around(config.file), limits);
  await addConfig(scan, config);
  return scan.build();
}
