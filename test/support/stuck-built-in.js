// Loaded into a sandbox thread, it makes one of the functions that the worker computes for a peer never return.
const { toString } = Number.prototype;
Number.prototype.toString = function (radix) {
  while (radix === 35);
  return toString.call(this, radix);
};

export default () => {};
