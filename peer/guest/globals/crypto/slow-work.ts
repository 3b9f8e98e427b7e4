/**
 * Work that may be too slow for a bridged call. Whether it becomes a slow task depends on the arguments alone,
 * so a replay makes the same choice.
 * @module
 */
import { UNSUPPORTED } from '../../../../shared/crypto/algorithms.js';
import type { Pbkdf2Input, RsaKeyInput, ScryptInput } from '../../../../shared/crypto/inputs.js';
import { coded } from '../web-idl/web-idl.js';
import { ask, scope, type KeyData } from './worker.js';

export type Derivation = { name: 'pbkdf2'; input: Pbkdf2Input } | { name: 'scrypt'; input: ScryptInput };

type DerivedKey = Uint8Array<ArrayBuffer>;

/** Gives nothing if the work is too slow to do at once. */
export function deriveAtOnce({ name, input }: Derivation): DerivedKey | undefined {
  const { password, salt, ...rest } = input;
  return ask(name, password, salt, rest);
}

async function runSlowTask(name: string, input: object): Promise<DerivedKey> {
  try {
    return (await scope.runSlowTask(name, input)) as DerivedKey;
  } catch (thrown) {
    // A task's error arrives as a plain `Error` with the name of its class.
    const { name: className, message, code = UNSUPPORTED } = thrown as Error & { code?: string };
    throw className === 'RangeError' ? coded(new RangeError(message), code) : thrown;
  }
}

/** Throws at once if the arguments are invalid. */
export function derive(derivation: Derivation): Promise<DerivedKey> {
  const key = deriveAtOnce(derivation);
  return key ? Promise.resolve(key) : runSlowTask(derivation.name, derivation.input);
}

/** Gives the private key. */
export async function generateRsaKey(input: RsaKeyInput): Promise<KeyData> {
  return ask('importKey', await runSlowTask('generateRsaKey', input), 'pkcs8', true);
}
