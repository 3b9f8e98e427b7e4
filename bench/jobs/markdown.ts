import { marked } from 'marked';

export function work(markdown: string): string {
  return marked.parse(markdown, { async: false });
}
