/**
 * `peerward call`: calls one operation through a running gateway.
 * @module
 */
import { Option, type Command } from 'commander';
import { PeerwardError } from '../../../shared/errors.js';
import { anInteger } from '../../../shared/options.js';
import { encodeValue } from '../../../shared/values/encode.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';
import { MAX_DEADLINE_MS } from '../../../shared/wire/request.js';
import type { ClientCallResult } from '../../serve/gateway/types.js';
import type { GatewayFlags } from '../gateway-flags.js';
import { EXIT, exitCodeFor } from '../exit-codes.js';
import { configFlag, examples, numberParser } from '../flags.js';
import { isStandardInputRedirected, readInput } from '../input.js';
import { print, printNote, warn } from '../output.js';

interface CallFlags extends GatewayFlags {
  input?: string;
  inputFile?: string;
  timeout?: number;
  json?: boolean;
}

/** The value is inserted as text, because wrapping it in an object could exceed the depth limit. */
function reportResult({ value, requestId }: ClientCallResult, json: boolean): void {
  const text = encodeValue(value, 'result', nodeBase64);
  if (json) print(`{${text && `"value":${text},`}"requestId":${JSON.stringify(requestId)}}`);
  else if (text !== '') print(text);
}

function reportFailure(error: PeerwardError, json: boolean): void {
  const { code, message, wireCode, requestId } = error;
  const isInputRefused = code === 'ERR_LIMIT' && requestId === undefined;
  process.exitCode = isInputRefused ? EXIT.badUsage : exitCodeFor(error);
  printNote(`${code}: ${message}`);
  if (json) print(JSON.stringify({ error: { code, message, wireCode }, requestId }));
}

async function call(target: string, operation: string | undefined, flags: CallFlags): Promise<void> {
  const { json = false, timeout: timeoutMs } = flags;
  if (operation !== undefined && /^[{["]/.test(operation)) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      'found JSON where the name of the operation should be; put --input before it',
    );
  }
  const { connectByFlags } = await import('../gateway-flags.js');
  await using client = await connectByFlags(flags);
  const input = await readInput(flags, 'pass one JSON value');
  const name = operation === undefined ? target : `${target}.${operation}`;
  if (input === undefined && isStandardInputRedirected()) {
    warn('the call has no input; to read it from standard input, add --input-file -');
  }
  try {
    reportResult(await client.call(name, input, { timeoutMs }), json);
  } catch (error) {
    if (!(error instanceof PeerwardError)) throw error;
    reportFailure(error, json);
  }
}

export function defineCall(program: Command): void {
  program
    .command('call')
    .description('call an operation through a running gateway, and print the result as JSON')
    .usage('<peer>.<operation> [options]')
    .argument('<peer>', 'the peer and its operation, such as pricing.quote, or only the peer')
    .argument('[operation]', 'the operation, if the first argument names only the peer')
    .addOption(new Option('--input <json>', "the operation's input, as JSON").conflicts('inputFile'))
    .option('--input-file <path>', 'read the input from a file, or from standard input if the path is -')
    .option('--address <address>', "the gateway's socket path, port or host:port (default: from the config)")
    .option('--client <name>', 'the client to call as; optional if the config has only one')
    .option('--key <file>', "the client's key file (default: its key in the config)")
    .addOption(configFlag())
    .option(
      '--timeout <ms>',
      'how long to wait for the result (default: 60000)',
      numberParser(anInteger(1, MAX_DEADLINE_MS)),
    )
    .option('--json', 'print one JSON record with the result or error, and the request id')
    .addHelpText(
      'after',
      examples(
        `peerward call pricing.quote --input '{"cents":1250}'`,
        'peerward call pricing.quote --input-file order.json --address 7400 --client shop --key shop.key',
      ),
    )
    .action(call);
}
