// Each line of `facts` is an error, or gives another answer, in strict mode.
exports.early = this === exports;
exports.fail = function fail() {
  throw new Error('no');
};
require('./cycle.cjs');
exports.late = () => import('./late.mjs');

function aliased(first) {
  arguments[0] = 'changed';
  return [first, arguments.callee.name, this === globalThis];
}

exports.facts = function () {
  var package = Object.freeze({ mode: 0755 });
  package.mode = 0;
  undeclared = 1;
  if (undeclared) {
    function hoisted() {}
  }
  var kind = typeof hoisted;
  with (package) return [mode, aliased('given'), delete undeclared, kind, '\101'];
};
return;
exports.facts = undefined;
