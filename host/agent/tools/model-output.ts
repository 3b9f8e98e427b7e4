/**
 * Applies an AI SDK tool's `toModelOutput`. A script can return anything that it receives to the model, so it must not
 * receive the fields that the tool hides from the model.
 * @module
 */
import { isRecord } from '../../../shared/options.js';

export type ToModelOutput = (given: unknown) => unknown;

interface ToolOutcome {
  toolCallId: string;
  input: unknown;
  output: unknown;
}

/** From version 6 on, the AI SDK passes the whole outcome. A function that reads none of it is for version 5, which passes the output alone. */
async function convert(toModelOutput: ToModelOutput, outcome: ToolOutcome): Promise<unknown> {
  let wasRead = false;
  const get = (_target: object, key: string | symbol): unknown => {
    if (!Object.hasOwn(outcome, key)) return undefined;
    wasRead = true;
    return Reflect.get(outcome, key);
  };
  try {
    const converted = await toModelOutput(new Proxy({}, { get }));
    if (wasRead) return converted;
  } catch (error) {
    if (wasRead) throw error;
  }
  return await toModelOutput(outcome.output);
}

/** Returns the text, JSON or content that the model would have seen, or throws it if it is an error. */
export async function modelOutputOf(toModelOutput: ToModelOutput, outcome: ToolOutcome): Promise<unknown> {
  const converted = await convert(toModelOutput, outcome);
  const { type, value } = isRecord(converted) ? converted : {};
  if (type === 'error-text' || type === 'error-json')
    throw new Error(typeof value === 'string' ? value : JSON.stringify(value));
  return value;
}
