// A stand-in for a real model, so that the example needs no account. It sends script.txt, and then repeats the result.
import { readFileSync } from 'node:fs';
import { MockLanguageModelV3 } from 'ai/test';

const script = readFileSync(new URL('script.txt', import.meta.url), 'utf8');

function reply(part, reason) {
  const usage = { inputTokens: { total: 0 }, outputTokens: { total: 0 } };
  return { content: [part], finishReason: { unified: reason }, usage, warnings: [] };
}

export const model = new MockLanguageModelV3({
  async doGenerate({ prompt }) {
    const { role, content } = prompt.at(-1);
    if (role === 'tool')
      return reply({ type: 'text', text: JSON.stringify(content[0].output.value.value) }, 'stop');
    const input = JSON.stringify({ script });
    return reply({ type: 'tool-call', toolCallId: 'first', toolName: 'code', input }, 'tool-calls');
  },
});
