// Loaded into a sandbox thread, it makes the timeout that stops a built-in fire all the time, wherever the thread is.
// A pause of the whole process does the same, though rarely.
import { Script } from 'node:vm';

const { runInThisContext } = Script.prototype;
Script.prototype.runInThisContext = function () {
  return runInThisContext.call(this, { timeout: 1 });
};

export default () => {};
