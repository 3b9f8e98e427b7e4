/**
 * The errors that a script gets in place of a tool's result. Their codes also say, in a stored job, whether the tool ran.
 * @module
 */
import type { ToolCallStatus } from '../types.js';

const STATUS_BY_CODE = {
  ERR_TOOL_INPUT: 'refused',
  ERR_TOOL_DENIED: 'refused',
  ERR_TOOL_UNANSWERED: 'unknown',
} as const;

/** It goes to the script and never to the application, so it is an ordinary error, whose message is not cut. */
export function toolError(code: keyof typeof STATUS_BY_CODE, message: string): Error {
  return Object.assign(new Error(message), { code });
}

export function notApproved(tool: string, reason: string | undefined): Error {
  const advice = reason ? `The reason given: ${reason}` : 'Do not try it again unless the user asks.';
  return toolError('ERR_TOOL_DENIED', `tools.${tool} was not approved, so it did not run. ${advice}`);
}

export function statusOfFailure(code: unknown): ToolCallStatus {
  const isOurs = typeof code === 'string' && Object.hasOwn(STATUS_BY_CODE, code);
  return isOurs ? STATUS_BY_CODE[code as keyof typeof STATUS_BY_CODE] : 'failed';
}
