// peerward bundle 1
(async function (__peerward) { "use strict";
var __defProp = Object.defineProperty;
var __name = (target, value) => __defProp(target, "name", { value, configurable: true });
var __export = (target, all) => {
  for (var name in all)
    __defProp(target, name, { get: all[name], enumerable: true });
};

// peer:tests.js
var tests_exports = {};
__export(tests_exports, {
  test_nothing: () => test_nothing
});
var test_nothing = /* @__PURE__ */ __name(() => true, "test_nothing");

// <stdin>
__peerward.export(tests_exports);
})
//# sourceMappingURL=data:application/json;base64,eyJ2ZXJzaW9uIjozLCJzb3VyY2VzIjpbInRlc3RzLmpzIl0sIm5hbWVzIjpbXSwic291cmNlc0NvbnRlbnQiOlsiZXhwb3J0IGNvbnN0IHRlc3Rfbm90aGluZyA9ICgpID0+IHRydWU7XG4iXSwibWFwcGluZ3MiOiI7Ozs7Ozs7Ozs7QUFBQTtBQUFBO0FBQUE7QUFBQTtBQUFPLElBQU0sZUFBZSw2QkFBTSxNQUFOOzs7OyJ9
