// Applies patches in a process of its own. It can die, stall, fail or meet another program's edit before its Nth change to the disk.
import { writeFileSync } from 'node:fs';
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { constants } from 'node:os';

const { root, patches, fault, at, matching = '', edited } = JSON.parse(process.argv[2]);

let changes = 0;
for (const name of ['mkdir', 'rename', 'rm', 'rmdir', 'unlink', 'writeFile']) {
  const real = fs[name];
  fs[name] = async (...args) => {
    if (`${name} ${args[0]}`.match(matching) && ++changes === at) {
      if (edited) {
        writeFileSync(`${root}/${edited}`, 'edited\n');
        return real(...args);
      }
      if (fault === 'fail')
        throw Object.assign(new Error(`full: ${root}`), { code: 'ENOSPC', errno: -constants.errno.ENOSPC });
      console.log(fault);
      process.kill(process.pid, fault);
    }
    return real(...args);
  };
}
syncBuiltinESMExports();

const { applyPatch } = await import('peerward/grants');
for (const patch of patches) {
  console.log(
    await applyPatch(root, { patch }).then(
      () => 'applied',
      (error) => `${error.code}: ${error.message}`,
    ),
  );
}
