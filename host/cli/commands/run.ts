/**
 * `peerward run`: calls a peer's operation, or a script, with one input or with one from each line.
 * @module
 */
import { Option, type Command } from 'commander';
import { warningsThatApply } from '../../support/absent-globals.js';
import { SCRIPT_OPERATION } from '../../../shared/bundle-format.js';
import { PeerwardError } from '../../../shared/errors.js';
import { anInteger, quote, suggest } from '../../../shared/options.js';
import { ISOLATIONS } from '../../../shared/receipt.js';
import { profiles } from '../../../shared/wire/profiles.js';
import { loadGrants } from '../../config/grants-module.js';
import { globalsIn, grantTableOf } from '../../core/loading/grant-table.js';
import { HOST_RULES, LIMIT_RULES, LOAD_RULES, STATES } from '../../core/api/option-rules.js';
import {
  createHost,
  type Grants,
  type Host,
  type Isolation,
  type Limits,
  type Peer,
  type ProfileName,
  type LoadOptions,
  type RunOptions,
} from '../../index.js';
import { buildScript } from '../../sources.js';
import { addAllowFlags, allowedGrants, type AllowFlags } from '../allow-flags.js';
import { isConfiguredName, openConfiguredPeer } from '../configured-peer.js';
import { attempt, callForEach, defaultConcurrency, type Call } from '../each.js';
import { exitCodeFor } from '../exit-codes.js';
import {
  configFlag,
  examples,
  moduleFlag,
  numberParser,
  PEER_HELP,
  rootFlag,
  tagFlag,
  textParser,
  wordParser,
  type SourceFlags,
} from '../flags.js';
import { isStandardInputRedirected, readInput, STANDARD_INPUT } from '../input.js';
import { addWriterFlags, openLedgerByFlags, type WriterFlags } from '../ledger-flags.js';
import { warn } from '../output.js';
import { reportOutcome } from '../report.js';

interface RunFlags extends SourceFlags, AllowFlags, WriterFlags {
  config?: string;
  eval?: string;
  input?: string;
  inputFile?: string;
  each?: boolean;
  watch?: boolean;
  concurrency?: number;
  json?: boolean;
  grants?: string;
  timeout?: number;
  cpu?: number;
  memory?: number;
  grantCalls?: number;
  logBytes?: number;
  valueSize?: number;
  profile?: ProfileName;
  isolation?: Isolation;
  state?: LoadOptions['state'];
  locale?: string;
  timeZone?: string;
  workers?: number;
  digest?: string;
  tag?: Record<string, string>;
}

type Target = { peer: string; operation: string | undefined } | { script: string };

const MAX_CONCURRENCY = 10_000;

const ONE_OR_EACH = 'pass one JSON value, or one on each line with --each';

const EXAMPLES = examples(
  `peerward run pricing.ts quote --input '{"cents":1250}' --grants grants.js`,
  'peerward run pricing.ts quote --each --input-file orders.ndjson',
  `peerward run -e 'return input.length' --input '[1, 2, 3]'`,
);

function targetOf(peer: string | undefined, operation: string | undefined, script?: string): Target {
  if (peer !== undefined && script === undefined) return { peer, operation };
  if (peer === undefined && script !== undefined) return { script };
  const problem = peer === undefined ? 'nothing to run' : 'both a peer and a script were given';
  throw new PeerwardError('ERR_OPTIONS', `${problem}; use "run <peer> [operation]" or "run -e <script>"`);
}

/** Checked before any input is read, so that a wrong name is one error and not one for each line. */
function chooseOperation({ name, operations }: Peer, asked: string | undefined): string {
  const operation = asked ?? (operations.length === 1 ? operations[0] : undefined);
  if (operation === undefined) {
    const message = `${quote(name)} has several operations; name one of ${operations.join(', ')}`;
    throw new PeerwardError('ERR_OPTIONS', message);
  }
  if (operations.includes(operation)) return operation;
  const message = `${quote(name)} has no operation ${quote(operation)}; ${suggest(operation, operations)}`;
  throw new PeerwardError('ERR_NO_OPERATION', message);
}

async function grantsByFlags(flags: RunFlags): Promise<Grants> {
  const allowed = await allowedGrants(flags);
  if (flags.grants === undefined) return allowed;
  const own = await loadGrants(flags.grants);
  const twice = Object.keys(allowed).find((name) => Object.hasOwn(own, name));
  if (twice === undefined) return Object.assign(own, allowed);
  const message = `both an --allow flag and the --grants module give ${quote(twice)}; rename that export`;
  throw new PeerwardError('ERR_OPTIONS', message);
}

async function prepareCall(host: Host, target: Target, flags: RunFlags): Promise<Call> {
  const {
    root,
    profile,
    digest,
    isolation,
    state,
    locale,
    timeZone,
    record,
    module: modules,
    tag: tags,
  } = flags;
  const grants = await grantsByFlags(flags);
  const options = { grants, isolation, locale, timeZone, modules, profile, record } satisfies RunOptions;
  if ('peer' in target) {
    const peer = await host.load(target.peer, { ...options, root, digest, state });
    const operation = chooseOperation(peer, target.operation);
    return (input) => peer.call(operation, input, { tags });
  }
  if (!flags.each && state === undefined)
    return (input) => host.run(target.script, { ...options, input, tags });

  // `host.run` would compile the script again for each line, and takes no `state`.
  const { bundle, warnings } = await buildScript(target.script, { modules });
  warningsThatApply(warnings, 'fetch' in globalsIn(grantTableOf(grants))).forEach(warn);
  const script = await host.load({ bundle }, { ...options, name: 'script', state });
  return (input) => script.call(SCRIPT_OPERATION, input, { tags });
}

async function callOnce(call: Call, input: unknown, json: boolean): Promise<void> {
  const outcome = await attempt(call, () => input);
  const hasFailed = outcome instanceof PeerwardError;
  if (hasFailed) process.exitCode = exitCodeFor(outcome);
  reportOutcome(outcome, { json });
  if (input === undefined && (hasFailed || outcome.value === undefined) && isStandardInputRedirected()) {
    warn('the call had no input; to read it from standard input, add --input-file -');
  }
}

function limitsOf({ timeout, cpu, memory, grantCalls, logBytes, valueSize }: RunFlags): Limits {
  return { timeoutMs: timeout, cpuMs: cpu, memoryMb: memory, grantCalls, logBytes, valueMb: valueSize };
}

async function callWithInputs(
  call: Call,
  flags: RunFlags,
  profile = flags.profile,
  valueMb = flags.valueSize,
): Promise<void> {
  const { json = false, concurrency = defaultConcurrency({ profile: profile ?? 'ordinary', valueMb }) } =
    flags;
  if (flags.each) await callForEach(flags.inputFile ?? STANDARD_INPUT, call, { json, concurrency });
  else await callOnce(call, await readInput(flags, ONE_OR_EACH), json);
}

async function runConfigured(name: string, asked: string | undefined, flags: RunFlags): Promise<void> {
  const { workers, root, digest, isolation, state, locale, timeZone, record, module: modules } = flags;
  const grants = flags.grants === undefined ? undefined : { module: flags.grants };
  const overrides = { workers, root, digest, isolation, state, locale, timeZone, record, modules, grants };
  await using opened = await openConfiguredPeer(flags.config, name, {
    ...overrides,
    profile: flags.profile,
    allowed: await allowedGrants(flags),
    ledgerFlags: flags,
    limits: limitsOf(flags),
  });
  const { peer } = opened.peers.get(name)!;
  const operation = chooseOperation(peer, asked);
  const { profile, limits } = opened.config.peers[name]!;
  const call: Call = (input) => peer.call(operation, input, { tags: flags.tag });
  const ownProfile = typeof profile === 'object' ? new Map(Object.entries(profile)).get(operation) : profile;
  await callWithInputs(call, flags, ownProfile, limits?.valueMb ?? opened.config.limits?.valueMb);
}

async function run(peer: string | undefined, operation: string | undefined, flags: RunFlags): Promise<void> {
  const target = targetOf(peer, operation, flags.eval);
  if (flags.watch) {
    const { watch } = await import('../watch/watch.js');
    return watch(peer, flags);
  }
  if ('peer' in target && (flags.config !== undefined || (await isConfiguredName(target.peer)))) {
    return runConfigured(target.peer, operation, flags);
  }
  const ledger = await openLedgerByFlags(flags);
  await using host = createHost({ workers: flags.workers, limits: limitsOf(flags), ledger });
  await callWithInputs(await prepareCall(host, target, flags), flags);
}

export function defineRun(program: Command): void {
  const script = new Option(
    '-e, --eval <script>',
    'run this code as the body of an async function, with the variables `input` and `host`',
  );
  const command = program
    .command('run')
    .description("call a peer's operation, or a script, and print the result as JSON")
    .usage('<peer> [operation] [options]\n       peerward run -e <script> [options]')
    .argument('[peer]', `a peer's name in the config, ${PEER_HELP}`)
    .argument('[operation]', 'the exported function to call; optional if the peer has only one')
    .addOption(script.conflicts(['root', 'digest', 'config']))
    .addOption(
      new Option('--input <json>', "the operation's input, as JSON").conflicts(['inputFile', 'each']),
    )
    .option('--input-file <path>', 'read the input from a file, or from standard input if the path is -')
    .option('--each', 'make one call for each line of --input-file or standard input')
    .option(
      '--concurrency <lines>',
      'with --each, how many lines to process at once (default: 256, or fewer for large values)',
      numberParser(anInteger(1, MAX_CONCURRENCY)),
    )
    .option('--watch', 'run again when the peer, its imports or the input file changes')
    .option('--json', 'print one JSON record with the result or error, the logs and the receipt')
    .addOption(configFlag())
    .optionsGroup('Limits for each call:')
    .option(
      '--timeout <ms>',
      'maximum run time, including waits for grants (default: 5000)',
      numberParser(LIMIT_RULES.timeoutMs),
    )
    .option('--cpu <ms>', 'maximum CPU time (default: the timeout)', numberParser(LIMIT_RULES.cpuMs))
    .option(
      '--memory <mb>',
      'maximum memory (default: 64, or 256 with --isolation process)',
      numberParser(LIMIT_RULES.memoryMb),
    )
    .option(
      '--grant-calls <count>',
      'maximum number of calls to grants (default: 1000)',
      numberParser(LIMIT_RULES.grantCalls),
    )
    .option(
      '--log-bytes <bytes>',
      'maximum size of the logs that are kept (default: 65536)',
      numberParser(LIMIT_RULES.logBytes),
    )
    .addOption(
      new Option('--value-size <mb>', 'maximum size of the input and of the result, as JSON')
        .argParser(numberParser(LIMIT_RULES.valueMb))
        .conflicts('profile'),
    )
    .option(
      '--profile <name>',
      'a named set of size limits, instead of --value-size (default: ordinary, 1 MiB)',
      wordParser(Object.keys(profiles)),
    )
    .optionsGroup('Sandbox:')
    .option(
      '--isolation <kind>',
      '"thread" for QuickJS, or "process" for V8 in a child process (default: thread)',
      wordParser(ISOLATIONS),
    )
    .option(
      '--state <kind>',
      '"fresh" resets the module for each call; "shared" keeps it, and needs --isolation process (default: fresh)',
      wordParser(STATES),
    )
    .option('--locale <tag>', 'the default locale of Intl (default: en-US)', textParser(LOAD_RULES.locale))
    .option(
      '--time-zone <name>',
      'the time zone of Date and Intl (default: UTC)',
      textParser(LOAD_RULES.timeZone),
    )
    .option(
      '--workers <count>',
      'maximum number of workers (default: one per core, from 2 to 8)',
      numberParser(HOST_RULES.workers),
    )
    .option(
      '--digest <digest>',
      'run the peer only if it has this digest, which "peerward build" prints',
      textParser(LOAD_RULES.digest),
    )
    .addOption(rootFlag())
    .addOption(moduleFlag())
    .optionsGroup('Grants (what the peer may use; by default, nothing):')
    .option('--grants <module>', 'a JavaScript file whose exports the peer may call');
  addAllowFlags(command).optionsGroup('Receipts:').addOption(tagFlag("add a tag to the call's receipt"));
  addWriterFlags(command).addHelpText('after', EXAMPLES).action(run);
}
