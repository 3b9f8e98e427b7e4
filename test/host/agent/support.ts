import { createHost } from 'peerward';
import { codeTool } from 'peerward/agent';
import { afterAll, expect } from 'vitest';

/** One host for all the tests of a file. */
export function sharedHost(options = {}) {
  const host = createHost({ workers: 2, ...options });
  afterAll(() => host.close());
  return host;
}

/** Runs a script, and checks that the result is plain JSON. */
export async function runScript(host, options, script, input?) {
  const result = await codeTool(host, options).execute({ script, input });
  expect(JSON.parse(JSON.stringify(result))).toStrictEqual(result);
  return result;
}

export async function valueOf(host, options, script, input?) {
  const result = await runScript(host, options, script, input);
  expect(result.error).toBeUndefined();
  return result.value;
}

export const statusesOf = ({ toolCalls }) => toolCalls.map(({ tool, status }) => `${tool} ${status}`);

/** The TypeScript in a tool's description. */
export const declarationsOf = ({ description }) => /^```ts\n(.*?)\n```$/ms.exec(description)[1];
