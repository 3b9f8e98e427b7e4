import type { Policy, PolicyRule } from './types.js';

export const BUILT_IN_POLICY: Policy = { builtIn: true, rules: [] };

export const BUILT_IN_RULES: PolicyRule[] = [
  {
    id: 'built-in/read-and-send',
    description: 'A peer that can read a secret or a folder must not also reach the network',
    severity: 'high',
    minState: 'possible',
    from: ['peer:*'],
    to: ['secret:*', 'asset:folder/*'],
    andTo: ['asset:host/*'],
  },
  {
    id: 'built-in/scripts-run-commands',
    description: "A model's scripts must not run commands",
    severity: 'critical',
    minState: 'possible',
    from: ['peer:@scripts'],
    to: ['asset:command/*'],
  },
];
