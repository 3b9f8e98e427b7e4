/**
 * One release build of quickjs-emscripten, and a new context with its own limits for each call.
 * @module
 */
import { workerData } from 'piscina';
import { getQuickJS, Scope, shouldInterruptAfterDeadline } from 'quickjs-emscripten';
import { TIMEOUT_MS } from '../contenders/contender.js';

const MEMORY_BYTES = 64 * 1024 * 1024;

const engine = await getQuickJS();
const source = `${workerData as string}; (json) => JSON.stringify(job.work(JSON.parse(json)))`;

export default function handle(json: string): string {
  return Scope.withScope((scope) => {
    const context = scope.manage(engine.newContext());
    context.runtime.setMemoryLimit(MEMORY_BYTES);
    context.runtime.setInterruptHandler(shouldInterruptAfterDeadline(Date.now() + TIMEOUT_MS));
    const entry = scope.manage(context.unwrapResult(context.evalCode(source)));
    const result = context.callFunction(entry, context.undefined, scope.manage(context.newString(json)));
    return context.getString(scope.manage(context.unwrapResult(result)));
  });
}
