/**
 * The options of `processGrant`, and their defaults.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import {
  aBoolean,
  aListOf,
  anInteger,
  anything,
  isRecord,
  quote,
  type Rule,
  type Rules,
} from '../../../shared/options.js';
import { aRoot } from '../confined-path.js';
import { readEnvelope } from '../envelope.js';

export interface CommandAllowance {
  /** A name on the host's PATH, or a path. The peer gives the same text. */
  command: string;
  /** Each argument must match one of these, where `*` stands for any text. Without it, any arguments. */
  args?: readonly string[] | undefined;
}

export interface ProcessGrantOptions {
  allow: readonly (string | CommandAllowance)[];
  /** The folder that commands run in. A relative path starts at the working directory. */
  root: string | URL;
  /** Whether commands may change the root. Default false. */
  write?: boolean | undefined;
  /** Hosts that a peer may request. A command that requests one gets the host's whole network. */
  egress?: readonly string[] | undefined;
  env?: Readonly<Record<string, string>> | undefined;
  /** Variables whose values are redacted. */
  secrets?: Readonly<Record<string, string>> | undefined;
  /** More folders that a tool needs to read. */
  readOnly?: readonly string[] | undefined;
  /** The longest that one command may run. Default 60,000. */
  timeoutMs?: number | undefined;
  /** How many commands may run at once. Default 8. */
  maxProcesses?: number | undefined;
  /** With false, commands run without bubblewrap, and have all that the host's user has. */
  confine?: boolean | undefined;
}

export type Settings = {
  [Name in Exclude<keyof ProcessGrantOptions, 'allow'>]-?: NonNullable<ProcessGrantOptions[Name]>;
} & { allow: CommandAllowance[] };

/** Most entries in each list of the options. */
export const MAX_ENTRIES = 256;

/** What the redactor takes, and half of what Linux does. */
const MAX_VARIABLE_LENGTH = 64 * 1024;

/** The system ends a text at NUL, and UTF-8 has no lone surrogate: either would change it after its check. */
export const aSystemText: Rule = {
  accepts: (value) => typeof value === 'string' && !value.includes('\0') && value.isWellFormed(),
  expected: 'well-formed text without NUL',
};

export const aName: Rule = {
  accepts: (value) => value !== '' && aSystemText.accepts(value),
  expected: 'a name or a path',
};

export const aHost: Rule = {
  accepts: (value) => typeof value === 'string' && /^[\w.:[\]-]{1,260}$/.test(value),
  expected: 'a host such as "api.example.com"',
};

/** Up to one day. */
export const aDuration = anInteger(1, 86_400_000);

function isVariable([name, value]: [string, unknown]): boolean {
  const isText = typeof value === 'string' && aSystemText.accepts(value);
  return /^[a-z_]\w*$/i.test(name) && isText && value.length <= MAX_VARIABLE_LENGTH;
}

const someVariables: Rule = {
  accepts: (value) =>
    isRecord(value) && Object.keys(value).length <= MAX_ENTRIES && Object.entries(value).every(isVariable),
  expected: `an object of at most ${MAX_ENTRIES} variables, each named like MY_NAME and set to a string of up to ${MAX_VARIABLE_LENGTH} characters`,
};

const ALLOWANCE_RULES: Rules<CommandAllowance> = { command: aName, args: aListOf(aSystemText, MAX_ENTRIES) };

export const PROCESS_RULES: Rules<ProcessGrantOptions> = {
  allow: aListOf({ ...anything, expected: 'a command or { command, args }' }, MAX_ENTRIES),
  root: aRoot,
  write: aBoolean,
  egress: aListOf(aHost, MAX_ENTRIES),
  env: someVariables,
  secrets: someVariables,
  readOnly: aListOf(aName, MAX_ENTRIES),
  timeoutMs: aDuration,
  maxProcesses: anInteger(1, 1024),
  confine: aBoolean,
};

export function cannotApply(problem: string, cause?: unknown): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `processGrant: ${problem}`, { cause });
}

function readAllowance(entry: unknown, index: number): CommandAllowance {
  const given = typeof entry === 'string' ? { command: entry } : entry;
  const { command, args } = readEnvelope(
    given,
    ALLOWANCE_RULES,
    ['command'],
    `processGrant: allow[${index}]`,
  );
  return { command, args: args && [...args] };
}

/** A copy, so that a later change to the options cannot widen the grant past its stated reach. */
export function readOptions(given: unknown): Settings {
  const options = readEnvelope(given, PROCESS_RULES, ['allow', 'root'], 'processGrant');
  const { root, write = false, timeoutMs = 60_000, maxProcesses = 8, confine = true } = options;
  const { egress = [], env = {}, secrets = {}, readOnly = [] } = options;
  const twice = Object.keys(secrets).find((name) => Object.hasOwn(env, name));
  if (twice) throw cannotApply(`${quote(twice)} is in both env and secrets; keep one`);
  return {
    allow: options.allow.map(readAllowance),
    root,
    write,
    egress: egress.map((host) => host.toLowerCase()),
    env: { ...env },
    secrets: { ...secrets },
    readOnly: [...readOnly],
    timeoutMs,
    maxProcesses,
    confine,
  };
}
