/**
 * Labels each `ensures`, and writes and checks the certificate file, which holds the proofs of all operations.
 * @module
 */
import { canonicalJson } from '../../shared/canonical-json.js';
import { isRecord, quote } from '../../shared/options.js';
import { detailOf } from '../core/thrown.js';
import type { ScriptedWorker } from '../scripted/worker.js';
import type { OperationTerms } from './interface.js';
import { parseCanonical } from './manifest.js';
import { checkCertificate, KERNEL_ID, prove, type ProofResult } from './proof/index.js';
import { refusal, REFUSED } from './refusal.js';
import { FrozenPeer } from './sandbox.js';

export type Verdict = Extract<ProofResult, { level: 'proved' | 'checked' }>;

/** How a contract words it, as opposed to a refusal by `requires` or a schema. */
const ENSURES_BREACH = /^(?:the result does not meet )?the contract's ensures clause/;

const UNCONFIRMED = {
  level: 'checked',
  reason: 'its text has a counterexample, but running that did not break the clause',
  mend: 'let no schema, helper or changed global alter what the text says',
} as const;

async function breaksEnsures(
  worker: ScriptedWorker,
  component: string,
  name: string,
  input: string,
): Promise<boolean> {
  using peer = new FrozenPeer(worker, component);
  await peer.load();
  if (!peer.has(name)) return false;
  const { fault } = await peer.call(name, input);
  return fault?.code === 'ERR_CONTRACT' && ENSURES_BREACH.test(String(detailOf(fault)?.message));
}

async function verdictOf(
  worker: ScriptedWorker,
  component: string,
  { name, contract }: OperationTerms,
): Promise<Verdict | undefined> {
  if (!contract) return undefined;
  const { texts, outsideTheory } = contract;
  const outcome = prove(texts);
  if (outcome.level === 'unsatisfiable') {
    throw refusal(REFUSED.proof, `no input satisfies the requires of ${quote(name)}; mend that clause`);
  }
  if (texts.ensures === undefined) return undefined;
  if (outsideTheory) return { level: 'checked', ...outsideTheory };
  if (outcome.level !== 'refuted') return outcome;
  const input = JSON.stringify(outcome.counterexample);
  if (!(await breaksEnsures(worker, component, name, input))) return UNCONFIRMED;
  const message = `the ensures of ${quote(name)} is false, as running this counterexample confirmed: ${input}`;
  throw refusal(REFUSED.proof, message, new Error(message));
}

/** By name, for each operation that has an `ensures`. */
export async function proveAll(
  worker: ScriptedWorker,
  component: string,
  operations: OperationTerms[],
): Promise<Map<string, Verdict>> {
  const verdicts = new Map<string, Verdict>();
  for (const operation of operations) {
    const verdict = await verdictOf(worker, component, operation);
    if (verdict) verdicts.set(operation.name, verdict);
  }
  return verdicts;
}

/** The reasons for `checked` stay out, so that their wording may improve. */
export function writeCertificate(verdicts: Map<string, Verdict>): string {
  const clauses = [...verdicts].map(([operation, verdict]) => ({
    operation,
    level: verdict.level,
    proof: verdict.level === 'proved' ? verdict.certificate : undefined,
  }));
  return canonicalJson({ clauses, kernel: KERNEL_ID });
}

/** Has the kernel check every proof in a certificate file, against the component's own text. */
export function checkProofs(text: string, operations: OperationTerms[]): void {
  const file = parseCanonical(text);
  if (!isRecord(file) || !Array.isArray(file.clauses) || !file.clauses.every(isRecord)) {
    const message =
      'the certificate is not as peerward writes one: canonical JSON, with no byte order mark or line end';
    throw refusal(REFUSED.proof, message);
  }
  const contracts = new Map(operations.map(({ name, contract }) => [name, contract]));
  for (const { operation, level, proof } of file.clauses) {
    if (level !== 'proved') continue;
    const name = typeof operation === 'string' ? operation : '';
    const contract = contracts.get(name);
    if (!contract || !contracts.delete(name)) {
      throw refusal(
        REFUSED.proof,
        `the certificate has a proof too many, for ${quote(name)}; it is of other code`,
      );
    }
    const checked = checkCertificate(contract.texts, proof);
    if (!checked.ok)
      throw refusal(REFUSED.proof, `the kernel rejects the proof of ${quote(name)}: ${checked.problem}`);
  }
}
