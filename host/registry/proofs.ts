/**
 * Labels each `ensures`, and writes and checks the certificate file, which holds the proofs of all operations.
 * @module
 */
import { canonicalJson } from '../support/canonical-json.js';
import { isRecord, quote } from '../../shared/options.js';
import { boundReason } from '../../shared/reason.js';
import { detailOf } from '../core/call/thrown.js';
import type { Dispatcher } from '../core/scheduling/dispatcher.js';
import type { ContractTerms, OperationTerms } from './interface.js';
import { parseCanonical } from './manifest.js';
import { checkCertificate, functionIn, KERNEL_ID, prove, type ProofResult } from './proof/index.js';
import { refusal, REFUSED } from './refusal.js';
import { FrozenPeer } from './sandbox.js';
import { unnamedField, withRequiredFields } from './schema-fit.js';
import type { ContractTexts } from '../../shared/contract-texts.js';

function flawOf(role: 'requires' | 'ensures', text: string): string | undefined {
  const node = functionIn(role, text);
  if (node?.async || node?.generator) return 'is async or a generator; make it a plain function';
  const neverReturns = node?.body.type === 'BlockStatement' && !text.includes('return');
  return neverReturns ? 'has braces and no return; return true when it holds' : undefined;
}

/** Finds a clause that can never return `true`, and so would refuse every call. */
function deadClauseIn(texts: ContractTexts): { role: string; flaw: string } | undefined {
  for (const role of ['requires', 'ensures'] as const) {
    const flaw = texts[role] && flawOf(role, texts[role]);
    if (flaw) return { role, flaw };
  }
  return undefined;
}

export type Verdict = Extract<ProofResult, { level: 'proved' | 'checked' }>;

/** How a contract words it, as opposed to a refusal by `requires` or a schema. */
const ENSURES_BREACH = /^(?:the result does not meet )?the contract's ensures clause/;

/** How a schema's refusal ends. */
const SCHEMA_BREACH = / at (input|output)\S*$/;

type Stop = 'ensures' | 'input' | 'output' | undefined;

async function whatStops(worker: Dispatcher, component: string, name: string, input: string): Promise<Stop> {
  using peer = new FrozenPeer(worker, component);
  await peer.runTopLevel();
  if (!peer.has(name)) return undefined;
  const { fault } = await peer.runOperation(name, input);
  if (fault?.code !== 'ERR_CONTRACT') return undefined;
  const message = String(detailOf(fault)?.message);
  return ENSURES_BREACH.test(message) ? 'ensures' : (SCHEMA_BREACH.exec(message)?.[1] as Stop);
}

function unconfirmed(input: string, stop: Stop): Verdict {
  const found = `the prover found the counterexample ${boundReason(input)}`;
  if (stop === 'input') {
    const mend = "repeat the schema's bounds in requires, which is all that the prover reads";
    return { level: 'checked', reason: `${found}, which the input schema refuses`, mend };
  }
  const mend = "make sure that no schema, helper or changed global affects the contract's functions";
  return { level: 'checked', reason: `${found}, but running that did not break the clause`, mend };
}

function unlessStripped(verdict: Verdict, { texts, outputSchema }: ContractTerms): Verdict {
  const field = verdict.level === 'proved' ? unnamedField(texts.run, outputSchema) : undefined;
  if (field === undefined) return verdict;
  const reason = `the output schema may strip the field ${quote(field)}`;
  return { level: 'checked', reason, mend: 'name that field in the schema, or leave it out of run' };
}

async function verdictOf(
  worker: Dispatcher,
  component: string,
  { name, contract }: OperationTerms,
): Promise<Verdict | undefined> {
  if (!contract) return undefined;
  const { texts, outsideTheory } = contract;
  const dead = deadClauseIn(texts);
  if (dead) throw refusal(REFUSED.proof, `the ${dead.role} of ${quote(name)} ${dead.flaw}`);
  const outcome = prove(texts);
  if (outcome.level === 'unsatisfiable') {
    throw refusal(REFUSED.proof, `no input satisfies the requires of ${quote(name)}; fix that clause`);
  }
  if (texts.ensures === undefined) return undefined;
  if (outsideTheory) return { level: 'checked', ...outsideTheory };
  if (outcome.level !== 'refuted') return unlessStripped(outcome, contract);
  const input = JSON.stringify(withRequiredFields(outcome.counterexample, contract.inputSchema));
  const stop = await whatStops(worker, component, name, input);
  if (stop === undefined || stop === 'input') return unconfirmed(input, stop);
  const how = stop === 'output' ? 'confirmed by breaking the output schema' : 'confirmed';
  const message = `the ensures of ${quote(name)} is false, as running this counterexample ${how}: ${input}`;
  throw refusal(REFUSED.proof, message, new Error(message));
}

/** By name, for each operation that has an `ensures`. */
export async function proveAll(
  worker: Dispatcher,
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
      'the certificate must be canonical JSON, with no byte order mark or final newline; use the file as peerward wrote it';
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
        `the certificate has an unexpected proof for ${quote(name)}; it was made for other code`,
      );
    }
    const checked = checkCertificate(contract.texts, proof);
    if (!checked.ok)
      throw refusal(REFUSED.proof, `the kernel rejects the proof of ${quote(name)}: ${checked.problem}`);
  }
}
