import { applyPatch, createPatch, diffJson, diffWords } from 'diff';

const BEFORE = Array.from({ length: 80 }, (_, line) => `setting${line} = ${line * 3}\n`).join('');
const AFTER = BEFORE.replace('setting7 = 21\n', '').replace('= 150', '= 151\nadded = é');

export function answer() {
  const patch = createPatch('settings.ini', BEFORE, AFTER);
  return [
    [patch, applyPatch(BEFORE, patch) === AFTER],
    diffWords('the quick brown fox, über alles', 'the slow brown dog; über all'),
    diffJson({ a: 1, b: [2] }, { b: [2, 3], a: 1 }),
  ];
}

const early = answer();

export const atTopLevel = () => early;
