/**
 * An entry's manifest, whose hash is its content id. `docs/internals/registry-format.md` describes it.
 * @module
 */
import { canonicalJson } from '../support/canonical-json.js';
import { digestOf, isDigest } from '../../shared/digest.js';
import { isRecord, quote } from '../../shared/options.js';
import { damaged, refusal, REFUSED } from './refusal.js';

export const TARGET = 'quickjs';

/**
 * The version of the format and of its meaning: the files, the signature, the prover's output, and the seed
 * and clock of tests. A change to any of them needs a new one, and this one must still resolve.
 */
export const TOOLCHAIN = 'peerward-registry/1';

export const ARTIFACT_NAMES = ['component', 'tests', 'certificate', 'testOutput'] as const;

export type ArtifactName = (typeof ARTIFACT_NAMES)[number];

export type Artifacts = Record<ArtifactName, string>;

export interface Manifest {
  /** The hash of each. */
  artifacts: Record<ArtifactName, string>;
  capabilities: string[];
  contractCount: number;
  contractSignature: string;
  kernel: string;
  target: string;
  toolchain: string;
}

type Check = (value: unknown) => boolean;

const isText: Check = (value) => typeof value === 'string';

const FIELDS: Record<keyof Manifest, Check> = {
  artifacts: (value) =>
    isRecord(value) &&
    Object.keys(value).length === ARTIFACT_NAMES.length &&
    ARTIFACT_NAMES.every((name) => isDigest(value[name])),
  capabilities: (value) => Array.isArray(value) && value.every(isText),
  contractCount: Number.isSafeInteger,
  contractSignature: isDigest,
  kernel: isText,
  target: isText,
  toolchain: isText,
};

export function checkTarget(target: string = TARGET): void {
  if (target === TARGET) return;
  throw refusal(REFUSED.target, `there is no target ${quote(target)}; the only one is "${TARGET}"`);
}

export function hashesOf(artifacts: Artifacts): Manifest['artifacts'] {
  return Object.fromEntries(ARTIFACT_NAMES.map((name) => [name, digestOf(artifacts[name])])) as Artifacts;
}

/** Parses canonical JSON. Returns `undefined` for any other text, and for one that is nested too deep to encode. */
export function parseCanonical(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return canonicalJson(value) === text ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Checks the text against the content id and the format. The caller must still verify what it claims. */
export function parseManifest(text: string, cid: string): Manifest {
  if (digestOf(text) !== cid) {
    throw damaged(
      'manifest.json does not hash to the content id, so it was changed or belongs to another entry',
    );
  }
  const fields = parseCanonical(text);
  if (!isRecord(fields)) throw damaged('manifest.json is not an object in canonical JSON (RFC 8785)');
  // Before the other fields, which another toolchain may lay out differently.
  const { toolchain, target } = fields;
  if (typeof toolchain === 'string' && toolchain !== TOOLCHAIN) {
    const message = `the entry uses the toolchain ${quote(toolchain)}, but this peerward supports only "${TOOLCHAIN}"; upgrade peerward`;
    throw refusal(REFUSED.target, message);
  }
  if (typeof target === 'string') checkTarget(target);
  const unknown = Object.keys(fields).find((field) => !Object.hasOwn(FIELDS, field));
  if (unknown !== undefined) throw damaged(`manifest.json has the unknown field ${quote(unknown)}`);
  for (const [field, accepts] of Object.entries(FIELDS)) {
    if (!accepts(fields[field])) throw damaged(`manifest.json lacks a well-formed "${field}"`);
  }
  return fields as unknown as Manifest;
}
