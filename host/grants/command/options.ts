/**
 * The options of the command grant, with their rules, defaults and config fields.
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
} from '../../../shared/options.js';
import { aRoot } from '../confined-path.js';
import { ANY_TEXT, listOf, mapOf, optional, readOptions, TEXT, type OptionTable } from '../options.js';

/** A program that a peer may run, and the arguments that it may pass. */
export interface CommandAllowance {
  /** A name on `PATH`, or a path. The peer must spell it the same way. */
  command: string;
  /** Each argument must match one of these patterns, where `*` matches any text. Default: any arguments. */
  args?: readonly string[] | undefined;
}

/** The options of `processGrant`. */
export interface ProcessGrantOptions {
  /** The programs that a peer may run. A plain string allows any arguments. */
  allow: readonly (string | CommandAllowance)[];
  /** The folder that commands run in. A relative path starts at the working directory. */
  root: string | URL;
  /** Whether commands may change the root. Default false. */
  write?: boolean | undefined;
  /** Hosts that a peer may request. This is not a firewall: a command that requests one can connect anywhere. */
  egress?: readonly string[] | undefined;
  /** Environment variables. Commands inherit none from your process. */
  env?: Readonly<Record<string, string>> | undefined;
  /** Environment variables whose values are redacted from output, logs and errors. */
  secrets?: Readonly<Record<string, string>> | undefined;
  /** More folders that commands may read, such as a toolchain in `/opt`. */
  readOnly?: readonly string[] | undefined;
  /** The timeout of one command, in milliseconds. Default 60,000. */
  timeoutMs?: number | undefined;
  /** How many commands may run at once. Default 8. */
  maxProcesses?: number | undefined;
  /** With false, commands run without bubblewrap, and have all the rights of the host's user. */
  confine?: boolean | undefined;
}

export interface Settings extends Required<ProcessGrantOptions> {
  allow: CommandAllowance[];
}

/** Most entries in each list of the options. */
const MAX_ENTRIES = 256;

/** The longest secret that the redactor accepts, and half of Linux's limit for a variable. */
const MAX_VARIABLE_LENGTH = 64 * 1024;

/** The system cuts text at a NUL and replaces a lone surrogate, so either would change it after the check. */
export const aSystemText: Rule = {
  accepts: (value) => typeof value === 'string' && !value.includes('\0') && value.isWellFormed(),
  expected: 'well-formed text without NUL',
};

export const aName: Rule = {
  accepts: (value) => value !== '' && aSystemText.accepts(value),
  expected: 'a name or a path',
};

const aHost: Rule = {
  accepts: (value) => typeof value === 'string' && /^[\w.:[\]-]{1,260}$/.test(value),
  expected: 'a host such as "api.example.com"',
};

export const someHosts = aListOf(aHost, MAX_ENTRIES);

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

const ALLOWANCE_OPTIONS: OptionTable<CommandAllowance> = {
  command: { ...aName, config: { type: 'program' } },
  args: optional(
    aListOf(aSystemText, MAX_ENTRIES),
    undefined,
    listOf(ANY_TEXT, 'Each argument must match one; * is a wildcard.'),
  ),
};

export const COMMAND_OPTIONS: OptionTable<Required<ProcessGrantOptions>> = {
  allow: {
    ...aListOf({ ...anything, expected: 'a command or { command, args }' }, MAX_ENTRIES),
    config: { type: 'entries', fields: ALLOWANCE_OPTIONS, description: 'The programs that may be run.' },
  },
  root: { ...aRoot, config: { type: 'path', description: 'The folder that a command sees.' } },
  write: optional(aBoolean, false, 'Whether a command may change the root. Default false.'),
  egress: optional(
    someHosts,
    [],
    listOf(
      TEXT,
      'Hosts that a command may request. Requesting one opens the whole network. Default: no network.',
    ),
  ),
  env: optional(someVariables, {}, mapOf(ANY_TEXT, 'Environment variables that are not secret.')),
  secrets: optional(
    someVariables,
    {},
    mapOf(
      { type: 'secret', description: "Where the variable's value is." },
      'Environment variables whose values are redacted.',
    ),
  ),
  readOnly: optional(
    aListOf(aName, MAX_ENTRIES),
    [],
    listOf({ type: 'path', description: 'A folder.' }, 'More folders that a tool needs.'),
  ),
  timeoutMs: optional(aDuration, 60_000, 'The longest that a command may run.'),
  maxProcesses: optional(anInteger(1, 1024), 8, 'Commands that may run at once.'),
  confine: optional(aBoolean, true, 'false runs commands without bubblewrap, with your own rights.'),
};

export function cannotApply(problem: string, cause?: unknown): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `processGrant: ${problem}`, { cause });
}

function readAllowance(entry: unknown, index: number): CommandAllowance {
  const given = typeof entry === 'string' ? { command: entry } : entry;
  const { command, args } = readOptions(given, ALLOWANCE_OPTIONS, `processGrant: allow[${index}]`);
  return { command, args: args && [...args] };
}

/** Returns a copy, so that a later change to the options cannot widen the grant. */
export function readSettings(given: unknown): Settings {
  const options = readOptions(given, COMMAND_OPTIONS, 'processGrant');
  const { allow, egress, env, secrets, readOnly } = options;
  const twice = Object.keys(secrets).find((name) => Object.hasOwn(env, name));
  if (twice) throw cannotApply(`${quote(twice)} is in both env and secrets; keep one`);
  return {
    ...options,
    allow: allow.map(readAllowance),
    egress: egress.map((host) => host.toLowerCase()),
    env: { ...env },
    secrets: { ...secrets },
    readOnly: [...readOnly],
  };
}
