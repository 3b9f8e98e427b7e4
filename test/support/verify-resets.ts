// In the tests of the sandbox, each thread compares all its memory with the image around each reset, and fails
// its calls if they differ. That takes a millisecond or more for each call, so the other tests go without it.
import { relative } from 'node:path';
import { expect } from 'vitest';

const isOfSandbox = /^test.(containment|peer.(guest|language|thread))\b/.test(
  relative('.', expect.getState().testPath),
);
process.env.PEERWARD_VERIFY_RESETS = isOfSandbox ? '1' : '0';
