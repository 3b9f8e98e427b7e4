/**
 * Derives a whole entry from its two bundles. Publishing and resolving both do this, so no verdict is ever
 * taken from a caller or from the store.
 * @module
 */
import { canonicalJson } from '../support/canonical-json.js';
import { digestOf } from '../../shared/digest.js';
import { messageOf } from '../../shared/errors.js';
import type { Dispatcher } from '../core/scheduling/dispatcher.js';
import { readInterface, type OperationTerms } from './interface.js';
import { hashesOf, TARGET, TOOLCHAIN, type Artifacts, type Manifest } from './manifest.js';
import { KERNEL_ID } from './proof/index.js';
import { checkProofs, proveAll, writeCertificate, type Verdict } from './proofs.js';
import { isAboutTheInput, refusal, REFUSED } from './refusal.js';
import { runTests, type Code } from './run-tests.js';

export interface Derived {
  cid: string;
  manifest: Manifest;
  /** The text of each file. */
  files: Artifacts & { manifest: string };
  operations: OperationTerms[];
  verdicts: Map<string, Verdict>;
  tests: string[];
}

/** What a store or a caller says. Each part that is there must be what is derived. */
export interface Claims {
  manifest?: Manifest;
  certificate?: string | undefined;
  testOutput?: string;
}

type Interface = Pick<Manifest, 'capabilities' | 'contractCount' | 'contractSignature' | 'kernel'>;

async function readOperations(worker: Dispatcher, component: string): Promise<OperationTerms[]> {
  try {
    return await readInterface(worker, component);
  } catch (cause) {
    if (!isAboutTheInput(cause)) throw cause;
    throw refusal(REFUSED.proof, `the component's interface cannot be read: ${cause.message}`, cause);
  }
}

/** Neither descriptions nor `run` count, so two implementations of one interface have one signature. */
function signatureOf(operations: OperationTerms[]): string {
  const signed = operations.map(({ name, contract }) => ({
    name,
    contract: contract && {
      grants: contract.grants,
      input: contract.inputSchema,
      output: contract.outputSchema,
      requires: contract.texts.requires,
      ensures: contract.texts.ensures,
    },
  }));
  try {
    return digestOf(canonicalJson(signed));
  } catch (cause) {
    throw refusal(
      REFUSED.proof,
      `a schema or clause cannot be written as canonical JSON: ${messageOf(cause)}`,
    );
  }
}

function interfaceOf(operations: OperationTerms[]): Interface {
  const contracts = operations.flatMap(({ contract }) => contract ?? []);
  if (contracts.length === 0) {
    const message =
      'the component has no contract; export a contract() from "peerward/peer", or wrap it in an adapter';
    throw refusal(REFUSED.proof, message);
  }
  return {
    capabilities: [...new Set(contracts.flatMap(({ grants }) => grants))].sort(),
    contractCount: contracts.length,
    contractSignature: signatureOf(operations),
    kernel: KERNEL_ID,
  };
}

function checkInterface(derived: Interface, claimed: Manifest): void {
  for (const field of Object.keys(derived) as (keyof Interface)[]) {
    const value = canonicalJson(derived[field]);
    if (value === canonicalJson(claimed[field])) continue;
    throw refusal(REFUSED.proof, `the manifest's "${field}" is forged or stale; it should be ${value}`);
  }
}

function differs(claimed: string | undefined, fresh: string): boolean {
  return claimed !== undefined && claimed !== fresh;
}

export async function derive(worker: Dispatcher, code: Code, claims: Claims): Promise<Derived> {
  const operations = await readOperations(worker, code.component);
  const face = interfaceOf(operations);
  if (claims.manifest) checkInterface(face, claims.manifest);

  const verdicts = await proveAll(worker, code.component, operations);
  const certificate = writeCertificate(verdicts);
  // What passes both of these steps is the fresh certificate, so the kernel has seen that one either way.
  checkProofs(claims.certificate ?? certificate, operations);
  if (differs(claims.certificate, certificate)) {
    throw refusal(REFUSED.proof, 'the certificate does not match this code; it is forged or stale');
  }

  const tests = await runTests(worker, code);
  const testOutput = canonicalJson({ passed: tests });
  if (differs(claims.testOutput, testOutput)) {
    throw refusal(REFUSED.tests, 'the stored test output does not match the result of running the tests');
  }

  const artifacts = { component: code.component, tests: code.tests, certificate, testOutput };
  const manifest = { artifacts: hashesOf(artifacts), ...face, target: TARGET, toolchain: TOOLCHAIN };
  const files = { ...artifacts, manifest: canonicalJson(manifest) };
  return { cid: digestOf(files.manifest), manifest, files, operations, verdicts, tests };
}
