/**
 * Keeps the files that the host inherited, as with `node app.js 200>app.lock`, from a confined command. Node sets
 * close-on-exec only on low descriptors and on those that it opens itself, and bubblewrap passes on the rest.
 * @module
 */
import type { IOType } from 'node:child_process';
import { openSync, readdirSync, readFileSync } from 'node:fs';

/** Linux's O_CLOEXEC, which `fs.constants` does not have. */
const CLOSE_ON_EXEC = 0o2000000;

let inherited: number[] | undefined;
let nullDevice: number | undefined;

function staysOpenOnExec(descriptor: number): boolean {
  try {
    const flags = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${descriptor}`, 'utf8'))?.[1];
    return (parseInt(flags ?? '0', 8) & CLOSE_ON_EXEC) === 0;
  } catch (error) {
    // It was closed after the folder was listed.
    return (error as NodeJS.ErrnoException).code !== 'ENOENT';
  }
}

/** Extends the `stdio` option of `spawn`, which cannot close a descriptor, to put /dev/null in place of each one. */
export function withoutInheritedFiles(stdio: readonly IOType[]): (IOType | number)[] {
  inherited ??= readdirSync('/proc/self/fd').map(Number).filter(staysOpenOnExec);
  const extended: (IOType | number)[] = [...stdio];
  for (const descriptor of inherited.filter((each) => each >= stdio.length)) {
    while (extended.length < descriptor) extended.push('ignore');
    extended[descriptor] = nullDevice ??= openSync('/dev/null', 'r');
  }
  return extended;
}
