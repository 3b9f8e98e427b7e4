/**
 * Tells a promise's `reject` function from its `resolve`, when a peer gives one to `setTimeout`.
 *
 * V8 makes `resolve` and `reject` look exactly alike, and replacing `Promise` to learn which is which would
 * change what ordinary code sees. So the peer's source, at the place of the call, tells them apart. Where it
 * cannot, the function counts as `resolve`, and the call waits for the timer rather than dropping it.
 * @module
 */
import { BUNDLE_FILE_NAME } from '../../shared/bundle-format.js';

const FRAME = new RegExp(`${BUNDLE_FILE_NAME}:(\\d+):(\\d+)`);
const LINE_BREAK = /\r\n|[\n\r\u2028\u2029]/g;

const FIRST_ARGUMENT = /^[\w$]*\(\s*([\w$.]+)/;
const EXECUTOR_PARAMETERS =
  /Promise\(\s*(?:async\b\s*)?(?:function\b[\s\w$]*)?\(?\s*([\w$]+)(?:\s*,\s*([\w$]+))?/g;

/** As `Promise.withResolvers` names it. The bundler may add a number. */
const NAMED_REJECT = /\breject\d*$/;

/** How much source is read on each side of the call, in characters. */
const READ_LENGTH = 4096;

export class RejectFunctions {
  readonly #code: string;
  #lineStarts: number[] | undefined;
  /** By offset in the code: whether the call there passes `reject`. */
  readonly #verdicts = new Map<number, boolean>();

  constructor(code: string) {
    this.#code = code;
  }

  /** Must be called from within the peer's call of `setTimeout`. */
  isPassedNow(): boolean {
    const offset = this.#offsetOfCall();
    if (offset === undefined) return false;
    if (!this.#verdicts.has(offset)) this.#verdicts.set(offset, this.#passesReject(offset));
    return this.#verdicts.get(offset) === true;
  }

  #offsetOfCall(): number | undefined {
    const [, line, column] = FRAME.exec(new Error().stack ?? '') ?? [];
    this.#lineStarts ??= [0, ...Array.from(this.#code.matchAll(LINE_BREAK), endOf)];
    const lineStart = this.#lineStarts[Number(line) - 1];
    return lineStart === undefined ? undefined : lineStart + Number(column) - 1;
  }

  #passesReject(offset: number): boolean {
    const name = FIRST_ARGUMENT.exec(this.#code.slice(offset, offset + READ_LENGTH))?.[1];
    if (name === undefined) return false;
    const before = this.#code.slice(Math.max(0, offset - READ_LENGTH), offset);
    const executors = [...before.matchAll(EXECUTOR_PARAMETERS)];
    const nearest = executors.findLast(([, resolve, reject]) => name === resolve || name === reject);
    return nearest ? name === nearest[2] : NAMED_REJECT.test(name);
  }
}

function endOf(match: RegExpExecArray): number {
  return match.index + match[0].length;
}
