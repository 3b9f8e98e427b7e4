/**
 * Finds a clause that can never return `true`, and so would refuse every call.
 * @module
 */
import type { ContractTexts } from '../../shared/contract-texts.js';
import { functionIn } from './proof/index.js';

function flawOf(role: 'requires' | 'ensures', text: string): string | undefined {
  const node = functionIn(role, text);
  if (node?.async || node?.generator) return 'is async or a generator; make it a plain function';
  const neverReturns = node?.body.type === 'BlockStatement' && !text.includes('return');
  return neverReturns ? 'has braces and no return; return true when it holds' : undefined;
}

export function deadClauseIn(texts: ContractTexts): { role: string; flaw: string } | undefined {
  for (const role of ['requires', 'ensures'] as const) {
    const flaw = texts[role] && flawOf(role, texts[role]);
    if (flaw) return { role, flaw };
  }
  return undefined;
}
