/**
 * Fetches the secrets that a config names. Nothing else in a config reads one.
 * @module
 */
import { dirname, relative, sep } from 'node:path';
import { PeerwardError } from '../../shared/errors.js';
import { showFile } from '../support/documents/problems.js';
import { readText } from '../support/documents/read-text.js';
import { MAX_SECRET_BYTES, parseKey } from '../support/files/key-file.js';
import { atField } from './config-error.js';
import type { Config, FieldPath, SecretReference } from './types.js';

function subjectOf(reference: SecretReference): string {
  return 'env' in reference
    ? `the environment variable ${reference.env}`
    : `the file ${showFile(reference.file)}`;
}

/** The variable's name, or the file's path from the config, which is the same in any folder. */
export function nameOfSecret({ file }: Config, reference: SecretReference): string {
  return 'env' in reference ? reference.env : relative(dirname(file), reference.file).replaceAll(sep, '/');
}

async function fetchSecret(reference: SecretReference): Promise<string> {
  const subject = subjectOf(reference);
  const text =
    'env' in reference
      ? process.env[reference.env]
      : await readText(reference.file, MAX_SECRET_BYTES, subject);
  if (typeof text !== 'string') throw new PeerwardError('ERR_OPTIONS', `${subject} is not set`);
  const secret = text.trim();
  if (secret === '') throw new PeerwardError('ERR_OPTIONS', `${subject} is empty`);
  return secret;
}

/** The secret, without the white space around it. `fieldPath` leads to `reference` in the config. */
export function readSecret(
  config: Config,
  fieldPath: FieldPath,
  reference: SecretReference,
): Promise<string> {
  return atField(config, fieldPath, () => fetchSecret(reference));
}

export function readKey(
  config: Config,
  fieldPath: FieldPath,
  reference: SecretReference,
): Promise<Uint8Array> {
  return atField(config, fieldPath, async () => parseKey(await fetchSecret(reference), subjectOf(reference)));
}
