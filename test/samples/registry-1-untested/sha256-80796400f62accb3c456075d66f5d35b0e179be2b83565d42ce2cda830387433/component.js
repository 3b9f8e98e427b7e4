// peerward bundle 1
(async function (__peerward) { "use strict";
var __defProp = Object.defineProperty;
var __name = (target, value) => __defProp(target, "name", { value, configurable: true });
var __export = (target, all) => {
  for (var name in all)
    __defProp(target, name, { get: all[name], enumerable: true });
};

// peer:double.js
var double_exports = {};
__export(double_exports, {
  double: () => double
});

// stub:peerward/peer
var { contract } = __peerward;

// peer:double.js
var double = contract({ run: /* @__PURE__ */ __name((number) => number * 2, "run") });

// <stdin>
__peerward.export(double_exports);
})
//# sourceMappingURL=data:application/json;base64,eyJ2ZXJzaW9uIjozLCJzb3VyY2VzIjpbImRvdWJsZS5qcyJdLCJuYW1lcyI6W10sInNvdXJjZXNDb250ZW50IjpbImltcG9ydCB7IGNvbnRyYWN0IH0gZnJvbSAncGVlcndhcmQvcGVlcic7XG5leHBvcnQgY29uc3QgZG91YmxlID0gY29udHJhY3QoeyBydW46IChudW1iZXIpID0+IG51bWJlciAqIDIgfSk7XG4iXSwibWFwcGluZ3MiOiI7Ozs7Ozs7Ozs7QUFBQTtBQUFBO0FBQUE7QUFBQTs7Ozs7O0FBQ08sSUFBTSxTQUFTLFNBQVMsRUFBRSxLQUFLLHdCQUFDLFdBQVcsU0FBUyxHQUFyQixPQUF1QixDQUFDOzs7OyJ9
