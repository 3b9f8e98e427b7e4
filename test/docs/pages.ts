/** Reads the project's Markdown pages: their code blocks, headings and links. */
import { readdirSync, readFileSync } from 'node:fs';
import { marked } from 'marked';

const pagesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md') && !name.includes('node_modules'))
    .map((name) => `${folder}/${name}`)
    .sort();

export const MANUAL = ['README.md', ...pagesIn('docs')];
export const ALL_PAGES = [
  ...MANUAL,
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  ...pagesIn('examples'),
  'test/vectors/wire/README.md',
];

function tokensOf(page: string) {
  const tokens = [];
  marked.walkTokens(marked.lexer(readFileSync(page, 'utf8')), (token) => void tokens.push(token));
  return tokens;
}

/** `note` is the HTML comment just before the block, if there is one. */
export function blocksOf(page: string) {
  const tokens = tokensOf(page).filter(({ type }) => type !== 'space');
  return tokens.flatMap(({ type, lang = '', text }, index) => {
    const before = tokens[index - 1];
    const note = before?.type === 'html' ? /^<!-- (.*) -->/.exec(before.text)?.[1] : undefined;
    return type === 'code' ? [{ language: lang, code: `${text}\n`, note }] : [];
  });
}

export function linksOf(page: string): string[] {
  return tokensOf(page).flatMap(({ type, href }) => (type === 'link' || type === 'image' ? href : []));
}

/** As GitHub makes them from headings. */
export function anchorsOf(page: string) {
  const counts = new Map<string, number>();
  return tokensOf(page)
    .filter(({ type }) => type === 'heading')
    .map(({ text }) => {
      const slug = text
        .toLowerCase()
        .replace(/[^\p{L}\p{N}_\- ]/gu, '')
        .replaceAll(' ', '-');
      const earlier = counts.get(slug) ?? 0;
      counts.set(slug, earlier + 1);
      return earlier === 0 ? slug : `${slug}-${earlier}`;
    });
}
