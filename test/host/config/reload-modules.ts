// Run as a program, since the test runner has a module loader of its own.
import { writeFileSync } from 'node:fs';
import { loadGrants } from '../../../host/config/grants-module.js';

const [file, start] = process.argv.slice(2);
const answers = [];
for (const body of ['() => 1', '() => 2', '(', '((n) => () => ++n)(2)', '((n) => () => ++n)(2)']) {
  writeFileSync(file, `${start} = ${body};`);
  answers.push(
    await loadGrants(file).then(
      (grants) => grants.next(),
      (error) => error.code,
    ),
  );
}
console.log(JSON.stringify(answers));
