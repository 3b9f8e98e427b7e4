// Loaded into a sandbox thread, it takes away the timeout that stops a built-in, so the thread gets stuck.
import { Script } from 'node:vm';

const { runInThisContext } = Script.prototype;
Script.prototype.runInThisContext = function () {
  return runInThisContext.call(this);
};

export default () => {};
