import { dump, load } from 'js-yaml';

const PIPELINE = `
defaults: &defaults { image: "node:20", retries: 0x3, ratio: 1.5e-2 }
jobs:
  - name: tëst
    settings: *defaults
    when: 2024-02-29T12:00:00Z
    script: |
      npm ci
      npm test
    note: >-
      folded
      text
    empty: ~
`;

export function answer() {
  const pipeline = load(PIPELINE);
  try {
    load('a: [1,\nb: }');
  } catch (error) {
    return [pipeline, dump(pipeline), error.message];
  }
}

const early = answer();

export const atTopLevel = () => early;
