/**
 * Reads what a peer passes to `run`, and checks it against what was granted. The peer controls every byte.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { quote, suggest, type Rules } from '../../../shared/options.js';
import { matcherOf } from '../../support/wildcard.js';
import { readFields } from '../options.js';
import { aDuration, aName, aSystemText, someHosts, type Settings } from './options.js';

/** What a peer passes to `run`. */
export interface CommandRequest {
  /** The program, spelled as in the grant's `allow`. */
  command: string;
  /** The arguments. No shell interprets them. */
  args?: readonly string[] | undefined;
  /** A folder inside the root. The default is the root. */
  cwd?: string | undefined;
  /** At most the grant's `timeoutMs`, which is the default. */
  timeout_ms?: number | undefined;
  /** Hosts from the grant's `egress`. If there are none, the command has no network. */
  requested_egress_hosts?: readonly string[] | undefined;
}

const MAX_ARGUMENTS = 128;
const MAX_ARGUMENT_BYTES = 4096;

const REQUEST_RULES: Rules<CommandRequest> = {
  command: aName,
  args: {
    accepts: (value) => Array.isArray(value) && Array.from(value).every((each) => aSystemText.accepts(each)),
    expected: `a list, each ${aSystemText.expected}`,
  },
  cwd: { accepts: (value) => typeof value === 'string', expected: 'a path inside the root' },
  timeout_ms: aDuration,
  requested_egress_hosts: someHosts,
};

function checkSizes(args: readonly string[]): void {
  if (args.length > MAX_ARGUMENTS) {
    throw new PeerwardError('ERR_LIMIT', `a command takes at most ${MAX_ARGUMENTS} arguments`);
  }
  const long = args.findIndex((argument) => Buffer.byteLength(argument) > MAX_ARGUMENT_BYTES);
  if (long !== -1) {
    throw new PeerwardError('ERR_LIMIT', `args[${long}] is longer than ${MAX_ARGUMENT_BYTES} bytes`);
  }
}

function checkAllowed(command: string, args: readonly string[], allow: Settings['allow']): void {
  const entries = allow.filter((entry) => entry.command === command);
  if (entries.length === 0) {
    const advice = /\s/.test(command)
      ? 'there is no shell, so pass its arguments in args'
      : suggest(command, [...new Set(allow.map((entry) => entry.command))]);
    throw new PeerwardError('ERR_DENIED', `the command ${quote(command)} is not granted; ${advice}`);
  }
  const firstRefused = entries.map(({ args: patterns = ['*'] }) =>
    args.findIndex((argument) => !patterns.some((pattern) => matcherOf(pattern)(argument))),
  );
  if (firstRefused.includes(-1)) return;
  const refused = args[Math.max(...firstRefused)] ?? '';
  throw new PeerwardError('ERR_DENIED', `the argument ${quote(refused)} is not granted to ${quote(command)}`);
}

export function readRequest(
  given: unknown,
  granted: Settings,
): { command: string; args: string[]; cwd: string; timeoutMs: number; hasNetwork: boolean } {
  const request = readFields(given, REQUEST_RULES, ['command'], 'run');
  const { command, args = [], cwd = '.', timeout_ms: timeoutMs = granted.timeoutMs } = request;
  const { requested_egress_hosts: hosts = [] } = request;
  checkSizes(args);
  checkAllowed(command, args, granted.allow);
  if (timeoutMs > granted.timeoutMs) {
    throw new PeerwardError('ERR_LIMIT', `timeout_ms is over the ${granted.timeoutMs} ms that were granted`);
  }
  const refused = hosts.find((host) => !granted.egress.includes(host.toLowerCase()));
  if (refused)
    throw new PeerwardError(
      'ERR_DENIED',
      `egress to ${quote(refused)} is not granted; add it to the grant's egress`,
    );
  return { command, args: [...args], cwd, timeoutMs, hasNetwork: hosts.length > 0 };
}
