// Loaded into a sandbox thread, it reports each engine that starts there and each bundle that is compiled.
import { threadId } from 'node:worker_threads';

const channel = new BroadcastChannel(`engine of thread ${threadId}`);
channel.unref();

WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, inputs) {
    const instance = new Instance(...inputs);
    if (instance.exports.qjs_init) channel.postMessage('started');
    return instance;
  },
});

// The thread copies a bundle's text into the engine only to compile it.
const { write } = Buffer.prototype;
Buffer.prototype.write = function (text, ...rest) {
  if (text.startsWith('// peerward bundle')) channel.postMessage('compiled');
  return write.call(this, text, ...rest);
};

export default () => {};
