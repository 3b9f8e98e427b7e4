/**
 * What a built-in grant allows beyond the assets that its edges lead to, so that a diff can tell wider from narrower.
 * @module
 */
import { isAbsolute } from 'node:path';
import { digestOf } from '../../../../shared/digest.js';
import type { FetchConfig, ProcessConfig, WorkspaceConfig } from '../../../config/grants-types.js';
import type { FieldPath } from '../../../config/types.js';
import { looksSecret } from '../../../support/documents/mask-secrets.js';
import {
  DEFAULT_MAX_BYTES,
  DEFAULT_TIMEOUT_MS,
  MOST_REDIRECTS,
  type FetchAllowance,
} from '../../../grants/fetch/options.js';
import { readOptions as readProcessOptions } from '../../../grants/command/options.js';
import { DEFAULT_LIMITS as WORKSPACE_LIMITS } from '../../../grants/workspace/options.js';
import { MAX_TEXT_LENGTH } from '../../model/schema.js';
import { HIDDEN, type Permit } from '../../model/types.js';
import { ANY, HOST, originId } from '../../model/ids.js';
import type { Fields } from './fields.js';

const DIGEST_DIGITS = 32;

const FETCH_LIMITS = {
  maxBytes: DEFAULT_MAX_BYTES,
  timeoutMs: DEFAULT_TIMEOUT_MS,
  maxRedirects: MOST_REDIRECTS,
};

/** For text that may hold a secret, as the path of a webhook does. It can still be compared. */
function hidden(text: string): string {
  return HIDDEN + digestOf(JSON.stringify(text)).slice(-DIGEST_DIGITS);
}

function withScheme(written: string): string {
  return written.includes('://') ? written : `https://${written.trim()}`;
}

export function originOf(written: string): string {
  return originId(withScheme(written)).slice(HOST.length);
}

/** A digest for each segment, which also stands for the segments before it. None is every path. */
function segmentsOf(url: string): string[] {
  const path = URL.canParse(url) ? new URL(url).pathname : '/';
  const digests: string[] = [];
  for (const segment of path.replace(/\/$/, '').split('/').slice(1)) {
    digests.push(hidden(`${digests.at(-1) ?? ''}/${segment}`));
  }
  return digests;
}

function* requestsOf(fields: Fields, field: FieldPath, entry: string | FetchAllowance): Generator<Permit> {
  const isText = typeof entry === 'string';
  const origin = originOf(isText ? entry : entry.origin);
  const urls = isText ? [withScheme(entry)] : (entry.paths ?? ['/']).map((path) => origin + path);
  const methods = (isText ? undefined : entry.methods) ?? [ANY];
  const at = fields.at(field);
  for (const scope of urls.map(segmentsOf)) {
    if (!fields.scan.affords(methods.length * (1 + scope.length))) return;
    for (const method of methods)
      yield { kind: 'request', name: `${method.toUpperCase()} ${origin}`, scope, at };
  }
}

/** Each number among `defaults`, as `given` sets it. */
function* limitsOf(
  fields: Fields,
  field: FieldPath,
  defaults: object,
  given: object = {},
): Generator<Permit> {
  for (const [name, value] of Object.entries(defaults)) {
    if (typeof value !== 'number') continue;
    const stated = (given as Record<string, number | undefined>)[name];
    const at = fields.at(stated === undefined ? field : [...field, name]);
    yield { kind: 'limit', name, scope: [String(stated ?? value)], at };
  }
}

export function* fetchPermits(fields: Fields, field: FieldPath, config: FetchConfig): Generator<Permit> {
  for (const [index, entry] of config.allow.entries())
    yield* requestsOf(fields, [...field, 'allow', index], entry);
  for (const [index, { origin, name, secret }] of (config.headers ?? []).entries()) {
    const place = [...field, 'headers', index];
    const scope = [fields.secret([...place, 'secret'], secret)];
    yield {
      kind: 'header',
      name: `${name.toLowerCase()} for ${originOf(origin)}`,
      scope,
      at: fields.at(place),
    };
  }
  for (const [index, range] of (config.allowAddresses ?? []).entries()) {
    const at = fields.at([...field, 'allowAddresses', index]);
    yield { kind: 'address', name: 'allowAddresses', scope: [range.trim()], at };
  }
  yield* limitsOf(fields, field, FETCH_LIMITS, config);
}

export function workspacePermits(
  fields: Fields,
  field: FieldPath,
  { limits }: WorkspaceConfig,
): Generator<Permit> {
  return limitsOf(fields, limits ? [...field, 'limits'] : field, WORKSPACE_LIMITS, limits);
}

function argumentPattern(written: string): string {
  const isShown = !looksSecret(written) && written.length <= MAX_TEXT_LENGTH && written.isWellFormed();
  return isShown && !written.startsWith(HIDDEN) ? written : hidden(written);
}

export function* processPermits(fields: Fields, field: FieldPath, config: ProcessConfig): Generator<Permit> {
  for (const [index, entry] of config.allow.entries()) {
    const place = [...field, 'allow', index];
    const { command, args = [ANY] } = typeof entry === 'string' ? { command: entry } : entry;
    const path = isAbsolute(command) ? fields.commandPath(place, command) : command;
    yield { kind: 'command', name: path, scope: args.map(argumentPattern), at: fields.at(place) };
  }
  for (const [index, host] of (config.egress ?? []).entries()) {
    yield { kind: 'egress', name: host.toLowerCase(), scope: [], at: fields.at([...field, 'egress', index]) };
  }
  for (const [name, value] of Object.entries(config.env ?? {})) {
    yield { kind: 'variable', name, scope: [hidden(value)], at: fields.at([...field, 'env', name]) };
  }
  for (const [name, secret] of Object.entries(config.secrets ?? {})) {
    const place = [...field, 'secrets', name];
    yield { kind: 'variable', name, scope: [fields.secret(place, secret)], at: fields.at(place) };
  }
  yield* limitsOf(fields, field, readProcessOptions({ allow: [], root: '.' }), config);
}
