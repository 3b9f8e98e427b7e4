import sloppy from './sloppy.cjs';
import strict from './strict.cjs';
import cycle from './cycle.cjs';

export function fail() {
  cycle.fail();
}

const isStrict = (function () {
  return this === undefined;
})();

export const answer = async () => [isStrict, strict, sloppy.facts(), cycle.seen, (await sloppy.late()).ready];
