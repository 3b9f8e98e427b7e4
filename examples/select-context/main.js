// Prints the passages of this repository's README and docs/ that best answer a question.
//
//   node examples/select-context/main.js how is a token counted
import { readdir, readFile } from 'node:fs/promises';
import { createHost } from 'peerward';

const BUDGET_TOKENS = 800;
const root = new URL('../../', import.meta.url);
const query = process.argv.slice(2).join(' ') || 'What happens when a peer runs out of time or memory?';

const pages = (await readdir(new URL('docs', root), { recursive: true }))
  .filter((name) => name.endsWith('.md'))
  .sort();
const paths = ['README.md', ...pages.map((name) => `docs/${name}`)];
const documents = await Promise.all(
  paths.map(async (id) => ({ id, text: await readFile(new URL(id, root), 'utf8') })),
);

const host = createHost();
const intelligence = await host.load('peerward:intelligence');
const { value } = await intelligence.call('select_context', {
  query,
  budget_tokens: BUDGET_TOKENS,
  documents,
});
await host.close();

console.log(`Query: ${query}\n`);
for (const { id, start_line, end_line, score, text } of value.passages) {
  console.log(`--- ${id}:${start_line}-${end_line} (score ${score})\n${text}\n`);
}
console.log(`Passages: ${value.passages.length}. Tokens: ${value.used_tokens} of ${BUDGET_TOKENS}.`);
