/**
 * A check's findings as SARIF 2.1.0, for code scanning.
 * @module
 */
import { digestOf } from '../../../shared/digest.js';
import { escapeLine } from '../../support/terminal-text.js';
import type { GraphEdge, Place } from '../model/types.js';
import type { CheckResult, Finding, PolicyRule, Severity } from '../policy/types.js';
import { absenceRemarks } from './text.js';

const LEVELS: Record<Severity, string> = { critical: 'error', high: 'error', medium: 'warning', low: 'note' };

/** In a message, brackets make a link and braces a placeholder. */
function messageOf(text: string): { text: string } {
  return {
    text: escapeLine(text)
      .replace(/[\\[\]]/g, '\\$&')
      .replace(/[{}]/g, '$&$&'),
  };
}

function locationOf(at: Place | undefined): object {
  if (!at) return {};
  const uri = at.file.split('/').filter(Boolean).map(encodeURIComponent).join('/');
  return {
    physicalLocation: { artifactLocation: { uri, uriBaseId: '%SRCROOT%' }, region: { startLine: at.line } },
  };
}

function flowOf(path: GraphEdge[]): object {
  const locations = path.map(({ from, to, state, at }) => ({
    location: { ...locationOf(at), message: messageOf(`${from} to ${to}, ${state}`) },
  }));
  return { threadFlows: [{ locations }] };
}

function resultOf({ rule, severity, message, from, paths }: Finding): object {
  // The last step is the one that grants the reach, and so the line to change.
  const at = paths.flat().findLast((edge) => edge.at)?.at;
  return {
    ruleId: rule,
    level: LEVELS[severity],
    message: messageOf(message),
    ...(at && { locations: [locationOf(at)] }),
    codeFlows: paths.map(flowOf),
    partialFingerprints: { 'peerward/v1': digestOf(`${rule}\n${from}`) },
    properties: { severity },
  };
}

export function toSarif(check: CheckResult, rules: PolicyRule[]): string {
  const { findings, mistakes, incomplete } = check;
  const errors = [...mistakes.map(({ message }) => message), ...incomplete];
  const driver = {
    name: 'peerward',
    rules: rules.map(({ id, description = id, severity }) => ({
      id,
      shortDescription: messageOf(description),
      defaultConfiguration: { level: LEVELS[severity] },
    })),
  };
  const toolExecutionNotifications = [
    ...errors.map((reason) => ({ level: 'error', message: messageOf(reason) })),
    ...absenceRemarks(check).map((remark) => ({ level: 'warning', message: messageOf(remark) })),
  ];
  const invocations = [{ executionSuccessful: errors.length === 0, toolExecutionNotifications }];
  const log = {
    version: '2.1.0',
    runs: [{ tool: { driver }, invocations, results: findings.map(resultOf) }],
  };
  return `${JSON.stringify(log, null, 2)}\n`;
}
