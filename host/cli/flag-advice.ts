/**
 * The library's advice names its options. On the command line it names the flags that set them.
 * @module
 */
import type { Command } from 'commander';
import type { ErrorCode, PeerwardError } from '../../shared/errors.js';
import { boundReason } from '../../shared/reason.js';

/** Each is tied to its code and to the library's whole phrase, so that a peer's own words stay as they are. */
const REWORDINGS: [ErrorCode[], RegExp, string][] = [
  [['ERR_TIMEOUT', 'ERR_LOAD'], /raise limits\.timeoutMs/, 'raise --timeout'],
  [['ERR_TIMEOUT', 'ERR_LOAD'], /raise limits\.cpuMs/, 'raise --cpu'],
  [['ERR_MEMORY', 'ERR_LOAD'], /raise limits\.memoryMb/, 'raise --memory'],
  [['ERR_LIMIT'], /raise limits\.grantCalls/, 'raise --grant-calls'],
  [['ERR_LIMIT'], /set limits\.valueMb to (\d+)/, 'add --value-size $1'],
  [
    ['ERR_THROWN'],
    /(host\.workspace was not granted, so) add it to grants$/,
    '$1 add --allow-read or --allow-write',
  ],
  [['ERR_THROWN'], /(host\.process was not granted, so) add it to grants$/, '$1 add --allow-run'],
  [
    ['ERR_THROWN'],
    /(host\.workspace\.\w+ was not granted, so) add it to grants$/,
    '$1 use read, list or patch',
  ],
  [
    ['ERR_DENIED'],
    /(is not allowed.*;) add it to the grant's allow$/,
    "$1 add it with --allow-net, or to the grant's allow",
  ],
  [['ERR_OPTIONS'], /list it as \{ command, args \}$/, '--allow-run takes the program alone'],
  [
    ['ERR_THROWN'],
    /(was not granted, so) add it to grants$/,
    "$1 export it from a --grants module, or add it to the config's grants",
  ],
  [
    ['ERR_THROWN', 'ERR_LOAD'],
    /put a fetchGrant\(\) from peerward\/grants among the grants$/,
    'add --allow-net',
  ],
  [['ERR_THROWN', 'ERR_LOAD'], /(for a script name the package) in modules/, '$1 with --module'],
  [
    ['ERR_OPTIONS'],
    /^host\.\w+: (recordings are kept in a ledger, so) give the host one$/,
    '$1 add --ledger',
  ],
  [['ERR_LOAD'], /(it is not named|name it) in modules/, '$1 with --module'],
  [['ERR_LOAD', 'ERR_OPTIONS'], /set root to a folder/, 'set --root to a folder'],
];

/** The others take their settings from a config, whose fields have the library's names. */
const COMMANDS_WITH_FLAGS = ['run', 'build', 'check', 'publish'];

let hasFlags = false;

export function adviseFlagsOf(command: Command): void {
  hasFlags = COMMANDS_WITH_FLAGS.includes(command.name());
}

export function messageWithFlags({ code, message }: PeerwardError): string {
  if (!hasFlags) return message;
  const match = REWORDINGS.find(([codes, phrase]) => codes.includes(code) && phrase.test(message));
  return match ? boundReason(message.replace(match[1], match[2])) : message;
}
