/**
 * Runs a component's tests against the component. The evidence is only which tests passed: logs are written
 * by Node's `inspect`, which differs between versions.
 * @module
 */
import { BUNDLE_FILE_NAME, splitBundle, TEST_PREFIX, TESTS_FILE_NAME } from '../../shared/bundle-format.js';
import type { PeerwardError } from '../../shared/errors.js';
import { OUT_OF_TIME, tooManyGrantCalls } from '../../shared/faults.js';
import { quote } from '../../shared/options.js';
import type { RunReport } from '../core/call/offline-peer.js';
import { setLocation } from '../support/source-location.js';
import { isId } from '../../shared/wire/fields.js';
import { createStackMapper } from '../bundle/stack.js';
import { detailOf } from '../core/call/thrown.js';
import type { Dispatcher } from '../core/scheduling/dispatcher.js';
import type { Artifacts } from './manifest.js';
import { refusal, REFUSED } from './refusal.js';
import { FrozenPeer, MAX_RUN_MS } from './sandbox.js';

export type Code = Pick<Artifacts, 'component' | 'tests'>;

const MAX_TESTS = 1000;

/** For all tests together. Everyone who resolves the entry waits for them. */
const MAX_TOTAL_MS = 60_000;

const MAX_FRAMES = 20;

/** What was thrown, with the frames of both bundles at their authors' lines. */
function thrownBy({ fault }: RunReport, code: Code): Error | undefined {
  const detail = fault && detailOf(fault);
  if (!detail) return undefined;
  const [name, message, stack] = [detail.name, detail.message, detail.stack].map((field) =>
    typeof field === 'string' ? field : '',
  );
  const [inComponent, inTests] = [createStackMapper(code.component), createStackMapper(code.tests)];
  const frames = stack!
    .split('\n', MAX_FRAMES)
    .map((frame) =>
      frame.includes(`${TESTS_FILE_NAME}:`)
        ? inTests(frame.replace(`${TESTS_FILE_NAME}:`, `${BUNDLE_FILE_NAME}:`))
        : inComponent(frame),
    )
    .filter(({ location }) => location !== undefined);
  const error = Object.defineProperty(new Error(message), 'name', { value: name });
  error.stack = [String(error), ...frames.map((frame) => frame.stack)].join('\n');
  if (frames[0]) setLocation(error, frames[0].location!);
  return error;
}

function whyFailed({ fault }: RunReport, thrown: Error | undefined): string {
  if (!fault) return 'it returned false';
  if (fault.message === OUT_OF_TIME.message) return `it ran for more than ${MAX_RUN_MS} ms`;
  if (fault.code === 'ERR_MEMORY') return 'it ran out of memory';
  if (fault.message === tooManyGrantCalls(0).message)
    return 'it used fetch; assign a fake to globalThis.fetch';
  return fault.message || String(thrown);
}

function failure(subject: string, report: RunReport, code: Code): PeerwardError {
  const thrown = thrownBy(report, code);
  const error = refusal(REFUSED.tests, `${subject}: ${whyFailed(report, thrown)}`, thrown);
  error.logs = report.logs;
  return error;
}

function namesOf(operations: unknown[]): string[] {
  if (operations.length === 0) {
    throw refusal(REFUSED.tests, `no test ran; export a function whose name starts with ${TEST_PREFIX}`);
  }
  if (operations.length > MAX_TESTS)
    throw refusal(REFUSED.tests, `there are more than ${MAX_TESTS} tests; combine some of them`);
  const names = operations.filter(isId).filter((name) => name.startsWith(TEST_PREFIX));
  if (names.length < operations.length) {
    throw refusal(
      REFUSED.tests,
      "a test's name is too long, or has a character that is not allowed; rename it",
    );
  }
  return names.sort();
}

/** Resolves to the tests' names, sorted, if all pass. */
export async function runTests(worker: Dispatcher, code: Code): Promise<string[]> {
  using peer = new FrozenPeer(worker, code.component, { tests: splitBundle(code.tests).code });
  const topLevel = await peer.runTopLevel();
  if (topLevel.fault) throw failure('the tests failed to load', topLevel, code);
  const names = namesOf(peer.operations);
  const deadline = performance.now() + MAX_TOTAL_MS;
  for (const name of names) {
    if (performance.now() > deadline) {
      throw refusal(
        REFUSED.tests,
        `the tests take more than ${MAX_TOTAL_MS / 1000} s in all; make them shorter`,
      );
    }
    const report = await peer.runOperation(name);
    if (report.output !== 'true') throw failure(`the test ${quote(name)} failed`, report, code);
  }
  return names;
}
