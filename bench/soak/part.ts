/**
 * What a part of the soak is, and what it gives.
 * @module
 */
import type { Isolation } from 'peerward';
import type { Target } from '../rows/row.js';

export interface Setting {
  isolation: Isolation;
  /** Multiplies the number of calls and scripts. */
  scale: number;
}

export interface Figure {
  name: string;
  value: number;
  target?: Pick<Target, 'is' | 'bound'>;
  /** One case of many: shown in the terminal, and left out of the page. */
  isDetail?: boolean;
}

export interface Findings {
  figures: Figure[];
  /** Calls that were lost, answered twice or answered wrongly. Any of these fails the run. */
  faults: string[];
}

export interface Part {
  name: string;
  title: string;
  /** What a reader needs in order to judge the figures. */
  note: string;
  measure(setting: Setting): Promise<Findings>;
}

export function atMost(bound: number, name: string, value: number): Figure {
  return { name, value, target: { is: 'at most', bound } };
}

/** Every case, and then the worst of them. */
export function worstOf(cases: Map<string, number>, what: string, bound: number): Figure[] {
  const details = [...cases].map(([name, value]) => atMost(bound, `${what}: ${name}`, value));
  return [
    ...details.map((figure) => ({ ...figure, isDetail: true })),
    atMost(bound, `${what}, worst case`, Math.max(...cases.values())),
  ];
}
