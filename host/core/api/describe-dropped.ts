import { count } from '../../support/count.js';
import type { Dropped } from '../../../shared/receipt.js';

/** Tells a person or a model what a call that succeeded left unfinished. */
export function describeDropped({ timers, grants }: Dropped): string {
  const parts = [
    ...(grants > 0 ? [count(grants, 'unanswered grant call')] : []),
    ...(timers > 0 ? [count(timers, 'pending timer')] : []),
  ];
  return `the call ended and dropped ${parts.join(' and ')}; await any work that must finish`;
}
