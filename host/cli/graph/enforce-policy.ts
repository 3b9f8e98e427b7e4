/**
 * `peerward serve --policy`: checks a config against a policy before any of its modules runs.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import type { Config } from '../../config/types.js';
import { absenceRemarks } from '../../graph/export/text.js';
import { DEFAULT_LIMITS } from '../../graph/model/limits.js';
import { checkGraph } from '../../graph/questions.js';
import { scanConfig } from '../../graph/scan/index.js';
import { policyOf } from './flags.js';

/** The policy is read each time, so a reload takes up its changes too. */
export async function enforcePolicy(
  config: Config,
  policy: string,
  log: (message: string) => void,
): Promise<void> {
  const rules = await policyOf({ policy });
  const result = checkGraph(await scanConfig(config, DEFAULT_LIMITS), { policy: rules });
  const { passed, findings, mistakes, incomplete } = result;
  for (const line of absenceRemarks(result)) log(line);
  if (passed) return;
  const reasons = [
    ...findings.map(({ rule, message }) => `${rule}: ${message}`),
    ...mistakes.map(({ message }) => message),
    ...incomplete.map((reason) => `incomplete: ${reason}`),
  ];
  for (const reason of reasons.slice(1)) log(reason);
  throw new PeerwardError('ERR_DENIED', `the config breaks the policy: ${reasons[0]}`);
}
