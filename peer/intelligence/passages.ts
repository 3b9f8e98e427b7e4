/**
 * Cuts documents into passages of bounded size that know their place.
 * @module
 */
import type { Document } from '../../shared/intelligence.js';
import { findBlocks, type Block } from './blocks.js';

export interface Passage extends Block {
  id: string;
  /** The line on which `text` starts, from 1. */
  line: number;
}

/** In characters: a long paragraph, and a function of about 80 lines. */
const MAX_PROSE_LENGTH = 1000;
const MAX_CODE_LENGTH = 3000;
/** Each passage has a fixed cost, so in a large input tiny blocks are joined until there are about this many. */
const MAX_BLOCKS = 8000;

/** Where to cut a block that is too long, best first. Each matches up to the last such place. */
const SEAMS = [
  /^[^]*\n[ \t]*\n/,
  /^[^]*\n(?=[-*+|] |\d{1,3}[.)] )/,
  /^[^]*[.!?;}。！？।؟]\n/,
  /^[^]*\n/,
  /^[^]*(?:[.!?।؟] |[。！？])/,
  /^[^]*[\s,;，、]/,
  /^[^]*[^\ud800-\udbff]/,
];

export function countLineBreaks(text: string): number {
  return text.includes('\n') ? text.split('\n').length - 1 : 0;
}

/** The part of `passage` from `start` to `end`, without blank lines before it or white space after it. */
export function slicePassage(passage: Passage, start: number, end: number): Passage {
  const { id, text, line, titles, isCode } = passage;
  const content = end - text.slice(start, end).trimStart().length;
  const lineStart = text.lastIndexOf('\n', content) + 1;
  // Indentation belongs to a line; the space before a word in mid-line does not.
  const from = lineStart >= start ? lineStart : content;
  return {
    id,
    titles,
    isCode,
    text: text.slice(from, end).trimEnd(),
    line: from === 0 ? line : line + countLineBreaks(text.slice(0, from)),
  };
}

/** Where the passage that begins at `start` ends: in the second half of the longest that is allowed. */
function findCut(text: string, start: number, maxLength: number): number {
  if (text.length - start <= maxLength) return text.length;
  const middle = start + maxLength / 2;
  const secondHalf = text.slice(middle, start + maxLength);
  for (const seam of SEAMS) {
    const before = seam.exec(secondHalf);
    if (before !== null) return middle + before[0].length;
  }
  return start + maxLength;
}

export function splitDocuments(documents: Document[]): Passage[] {
  // A byte order mark and the kind of line ending change neither the result nor the numbers of lines.
  const texts = documents.map(({ text }) => text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n'));
  const minLength = Math.ceil(texts.reduce((sum, text) => sum + text.length, 1) / MAX_BLOCKS);
  const passages: Passage[] = [];
  documents.forEach(({ id }, position) => {
    let line = 1;
    for (const { text, titles, isCode } of findBlocks(id, texts[position] as string, minLength)) {
      for (let start = 0, end: number; start < text.length; start = end) {
        end = findCut(text, start, isCode ? MAX_CODE_LENGTH : MAX_PROSE_LENGTH);
        const piece = { id, titles, isCode, line, text: text.slice(start, end) };
        const passage = piece.text.trim() === piece.text ? piece : slicePassage(piece, 0, end - start);
        if (passage.text !== '') passages.push(passage);
        line += countLineBreaks(piece.text);
      }
    }
  });
  return passages;
}
