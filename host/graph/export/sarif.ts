/**
 * Writes a check's findings as SARIF 2.1.0, with the properties that GitHub code scanning requires and within its
 * limits, as listed in GitHub's "SARIF support for code scanning".
 * @module
 */
import { createRequire } from 'node:module';
import { digestOf } from '../../../shared/digest.js';
import { CONFIG_NAMES } from '../../config/types.js';
import { escapeLine } from '../../support/terminal-text.js';
import type { GraphEdge, Place, Snapshot } from '../model/types.js';
import { explainRule } from '../policy/explain.js';
import type { CheckResult, Finding, PolicyRule, Severity } from '../policy/types.js';

const SCHEMA = 'https://json.schemastore.org/sarif-2.1.0.json';

/** GitHub's limit on a rule's short and full descriptions, in characters. */
const MAX_DESCRIPTION_LENGTH = 1024;

/** GitHub rejects a run with more results than this. */
const MAX_RESULTS = 25_000;

const LEVELS: Record<Severity, string> = { critical: 'error', high: 'error', medium: 'warning', low: 'note' };

/** GitHub shows a score over 9 as critical, from 7 as high, from 4 as medium and above 0 as low. */
const SCORES: Record<Severity, string> = { critical: '9.5', high: '8.0', medium: '5.5', low: '2.0' };

/** The location of last resort, for a snapshot that cites no file for a finding. */
const CONFIG_START: Place = { file: CONFIG_NAMES[0]!, line: 1 };

/** In a SARIF message, brackets make a link and braces make a placeholder. */
function escapeMessage(text: string): string {
  return escapeLine(text)
    .replace(/[\\[\]]/g, '\\$&')
    .replace(/[{}]/g, '$&$&');
}

function messageOf(text: string): { text: string } {
  return { text: escapeMessage(text) };
}

/** Shortens between characters of the original text, so that no escape sequence is cut in half. */
function descriptionOf(description: string): { text: string } {
  const whole = escapeMessage(description);
  if (whole.length <= MAX_DESCRIPTION_LENGTH) return { text: whole };
  let text = '';
  for (const character of description) {
    const longer = text + escapeMessage(character);
    if (longer.length >= MAX_DESCRIPTION_LENGTH) break;
    text = longer;
  }
  return { text: `${text}…` };
}

function ruleOf(rule: PolicyRule): object {
  const { id, severity } = rule;
  // A description that is written as a YAML block has line breaks.
  const summary = rule.description?.replace(/\s+/g, ' ').trim();
  const { why, fix } = explainRule(rule);
  const explanation = summary ? `${summary.replace(/[^.!?]$/u, '$&.')} ${why}` : why;
  return {
    id,
    shortDescription: descriptionOf(summary || id),
    fullDescription: descriptionOf(explanation),
    help: messageOf(`${explanation} ${fix} If the access is intended, change the policy.`),
    defaultConfiguration: { level: LEVELS[severity] },
    properties: { tags: ['security'], 'security-severity': SCORES[severity] },
  };
}

/** Translates the places in a snapshot, which start at the scanned folder, to places in the repository. */
class RepositoryPlaces {
  readonly #paths: Map<string, string | null>;
  readonly #nodePlaces: Map<string, Place | undefined>;

  constructor({ nodes, repositoryPaths = [] }: Snapshot) {
    this.#paths = new Map(repositoryPaths.map(({ file, path }) => [file, path]));
    this.#nodePlaces = new Map(nodes.map(({ id, at }) => [id, at]));
  }

  /** Returns `undefined` for a file outside the repository. */
  translate(at: Place | undefined): Place | undefined {
    if (!at) return undefined;
    const path = this.#paths.get(at.file);
    return path === null ? undefined : { file: path ?? at.file, line: at.line };
  }

  /** The last step grants the access, so it is the line to change. GitHub rejects a result that has no location. */
  ofPaths(paths: GraphEdge[][]): Place {
    const steps = paths.flat().reverse();
    const candidates = [
      ...steps.map(({ at }) => at),
      ...steps.flatMap(({ from, to }) => [this.#nodePlaces.get(to), this.#nodePlaces.get(from)]),
    ].filter((at) => at?.file);
    return candidates.map((at) => this.translate(at)).find(Boolean) ?? candidates[0] ?? CONFIG_START;
  }
}

function locationOf({ file, line }: Place): object {
  const uri = file.split('/').filter(Boolean).map(encodeURIComponent).join('/');
  return {
    physicalLocation: {
      artifactLocation: { uri, uriBaseId: '%SRCROOT%' },
      region: { startLine: line, startColumn: 1, endLine: line },
    },
  };
}

function flowOf(path: GraphEdge[], places: RepositoryPlaces, fallback: Place): object {
  const locations = path.map(({ from, to, state, at }) => ({
    location: {
      ...locationOf(places.translate(at) ?? fallback),
      message: messageOf(`${from} to ${to}, ${state}`),
    },
  }));
  return { threadFlows: [{ locations }] };
}

/** A result is located on its last path. This is the line that grants an earlier one. */
function relatedLocationOf(path: GraphEdge[], id: number, places: RepositoryPlaces): object {
  const message = messageOf(`${path[0]!.from} reaches ${path.at(-1)!.to}`);
  return { id, ...locationOf(places.ofPaths([path])), message };
}

function resultOf(finding: Finding, places: RepositoryPlaces): object {
  const { rule, severity, message, from, paths } = finding;
  const at = places.ofPaths(paths);
  const related = paths.slice(0, -1).map((path, index) => relatedLocationOf(path, index + 1, places));
  const fingerprint = digestOf(`${rule}\n${from}`);
  return {
    ruleId: rule,
    level: LEVELS[severity],
    message: messageOf(message),
    locations: [locationOf(at)],
    ...(related.length > 0 && { relatedLocations: related }),
    codeFlows: paths.map((path) => flowOf(path, places, at)),
    // GitHub reads only the first key. A hash of the line would be the same for all the findings on that line.
    partialFingerprints: { primaryLocationLineHash: fingerprint, 'peerward/v1': fingerprint },
    properties: { severity },
  };
}

export function toSarif(snapshot: Snapshot, check: CheckResult, rules: PolicyRule[]): string {
  const { findings, mistakes, incomplete, warnings } = check;
  const errors = [...mistakes.map(({ message }) => message), ...incomplete];
  if (findings.length > MAX_RESULTS) {
    errors.push(`only the ${MAX_RESULTS} most severe of ${findings.length} findings are listed`);
  }
  const toolExecutionNotifications = [
    ...errors.map((reason) => ({ level: 'error', message: messageOf(reason) })),
    ...warnings.map((warning) => ({ level: 'warning', message: messageOf(warning) })),
  ];
  const places = new RepositoryPlaces(snapshot);
  const { version } = createRequire(import.meta.url)('peerward/package.json') as { version: string };
  const run = {
    tool: { driver: { name: 'peerward', version, rules: rules.map(ruleOf) } },
    invocations: [{ executionSuccessful: errors.length === 0, toolExecutionNotifications }],
    results: findings.slice(0, MAX_RESULTS).map((finding) => resultOf(finding, places)),
  };
  return `${JSON.stringify({ version: '2.1.0', $schema: SCHEMA, runs: [run] }, null, 2)}\n`;
}
