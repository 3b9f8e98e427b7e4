// peerward bundle 1
(async function (__peerward) { "use strict";
var __create = Object.create;
var __defProp = Object.defineProperty;
var __getOwnPropDesc = Object.getOwnPropertyDescriptor;
var __getOwnPropNames = Object.getOwnPropertyNames;
var __getProtoOf = Object.getPrototypeOf;
var __hasOwnProp = Object.prototype.hasOwnProperty;
var __name = (target, value) => __defProp(target, "name", { value, configurable: true });
var __commonJS = (cb, mod) => function __require() {
  try {
    return mod || (0, cb[__getOwnPropNames(cb)[0]])((mod = { exports: {} }).exports, mod), mod.exports;
  } catch (e) {
    throw mod = 0, e;
  }
};
var __export = (target, all) => {
  for (var name in all)
    __defProp(target, name, { get: all[name], enumerable: true });
};
var __copyProps = (to, from, except, desc) => {
  if (from && typeof from === "object" || typeof from === "function") {
    for (let key of __getOwnPropNames(from))
      if (!__hasOwnProp.call(to, key) && key !== except)
        __defProp(to, key, { get: () => from[key], enumerable: !(desc = __getOwnPropDesc(from, key)) || desc.enumerable });
  }
  return to;
};
var __reExport = (target, mod, secondTarget) => (__copyProps(target, mod, "default"), secondTarget && __copyProps(secondTarget, mod, "default"));
var __toESM = (mod, isNodeMode, target) => (target = mod != null ? __create(__getProtoOf(mod)) : {}, __copyProps(
  // If the importer is in node compatibility mode or this is not an ESM
  // file that has been converted to a CommonJS file using a Babel-
  // compatible transform (i.e. "__esModule" has not been set), then set
  // "default" to the CommonJS "module.exports" for node compatibility.
  isNodeMode || !mod || !mod.__esModule ? __defProp(target, "default", { value: mod, enumerable: true }) : target,
  mod
));

// stub:component-exports
var require_component_exports = __commonJS({
  "stub:component-exports"(exports, module) {
    module.exports = __peerward.component;
  }
});

// peer:tests.ts
var tests_exports = {};
__export(tests_exports, {
  test_converts_at_the_given_rate: () => test_converts_at_the_given_rate,
  test_seed_and_clock_are_frozen: () => test_seed_and_clock_are_frozen,
  test_stops_at_zero: () => test_stops_at_zero,
  test_takes_the_coupon_off: () => test_takes_the_coupon_off
});

// stub:component
var component_exports = {};
__export(component_exports, {
  default: () => component_default
});
__reExport(component_exports, __toESM(require_component_exports()));
var component_default = __peerward.component.default;

// peer:tests.ts
function test_takes_the_coupon_off() {
  return (0, component_exports.discount)({ cents: 1250, coupon: 250 }) === 1e3;
}
__name(test_takes_the_coupon_off, "test_takes_the_coupon_off");
function test_stops_at_zero() {
  return (0, component_exports.discount)({ cents: 100, coupon: 250 }) === 0;
}
__name(test_stops_at_zero, "test_stops_at_zero");
async function test_converts_at_the_given_rate() {
  const cents = await (0, component_exports.convert)({ cents: 1250, currency: "EUR" }, { rate: /* @__PURE__ */ __name(async () => 1.08, "rate") });
  if (cents !== 1350) throw new Error(`expected 1350, got ${cents}`);
}
__name(test_converts_at_the_given_rate, "test_converts_at_the_given_rate");
function test_seed_and_clock_are_frozen() {
  const seen = `${Date.now()} ${Math.random()} ${crypto.randomUUID()}`;
  if (seen !== "1735689600000 0.13759371205628335 dc95c078-a240-4989-ad48-a21492842087") throw new Error(seen);
}
__name(test_seed_and_clock_are_frozen, "test_seed_and_clock_are_frozen");

// <stdin>
__peerward.export(tests_exports);
})
//# sourceMappingURL=data:application/json;base64,eyJ2ZXJzaW9uIjozLCJzb3VyY2VzIjpbInRlc3RzLnRzIl0sIm5hbWVzIjpbXSwic291cmNlc0NvbnRlbnQiOlsiaW1wb3J0IHsgY29udmVydCwgZGlzY291bnQgfSBmcm9tICcuL3ByaWNpbmcuanMnO1xuXG5leHBvcnQgZnVuY3Rpb24gdGVzdF90YWtlc190aGVfY291cG9uX29mZigpIHtcbiAgcmV0dXJuIGRpc2NvdW50KHsgY2VudHM6IDEyNTAsIGNvdXBvbjogMjUwIH0pID09PSAxMDAwO1xufVxuXG5leHBvcnQgZnVuY3Rpb24gdGVzdF9zdG9wc19hdF96ZXJvKCkge1xuICByZXR1cm4gZGlzY291bnQoeyBjZW50czogMTAwLCBjb3Vwb246IDI1MCB9KSA9PT0gMDtcbn1cblxuZXhwb3J0IGFzeW5jIGZ1bmN0aW9uIHRlc3RfY29udmVydHNfYXRfdGhlX2dpdmVuX3JhdGUoKSB7XG4gIGNvbnN0IGNlbnRzID0gYXdhaXQgY29udmVydCh7IGNlbnRzOiAxMjUwLCBjdXJyZW5jeTogJ0VVUicgfSwgeyByYXRlOiBhc3luYyAoKSA9PiAxLjA4IH0pO1xuICBpZiAoY2VudHMgIT09IDEzNTApIHRocm93IG5ldyBFcnJvcihgZXhwZWN0ZWQgMTM1MCwgZ290ICR7Y2VudHN9YCk7XG59XG5cbmV4cG9ydCBmdW5jdGlvbiB0ZXN0X3NlZWRfYW5kX2Nsb2NrX2FyZV9mcm96ZW4oKSB7XG4gIGNvbnN0IHNlZW4gPSBgJHtEYXRlLm5vdygpfSAke01hdGgucmFuZG9tKCl9ICR7Y3J5cHRvLnJhbmRvbVVVSUQoKX1gO1xuICBpZiAoc2VlbiAhPT0gJzE3MzU2ODk2MDAwMDAgMC4xMzc1OTM3MTIwNTYyODMzNSBkYzk1YzA3OC1hMjQwLTQ5ODktYWQ0OC1hMjE0OTI4NDIwODcnKSB0aHJvdyBuZXcgRXJyb3Ioc2Vlbik7XG59XG4iXSwibWFwcGluZ3MiOiI7Ozs7Ozs7Ozs7Ozs7Ozs7Ozs7Ozs7Ozs7Ozs7Ozs7Ozs7Ozs7Ozs7Ozs7Ozs7QUFBQTtBQUFBO0FBQUE7QUFBQTtBQUFBO0FBQUE7QUFBQTs7Ozs7Ozs7Ozs7QUFFTyxTQUFTLDRCQUE0QjtBQUMxQyxhQUFPLDRCQUFTLEVBQUUsT0FBTyxNQUFNLFFBQVEsSUFBSSxDQUFDLE1BQU07QUFDcEQ7QUFGZ0I7QUFJVCxTQUFTLHFCQUFxQjtBQUNuQyxhQUFPLDRCQUFTLEVBQUUsT0FBTyxLQUFLLFFBQVEsSUFBSSxDQUFDLE1BQU07QUFDbkQ7QUFGZ0I7QUFJaEIsZUFBc0Isa0NBQWtDO0FBQ3RELFFBQU0sUUFBUSxVQUFNLDJCQUFRLEVBQUUsT0FBTyxNQUFNLFVBQVUsTUFBTSxHQUFHLEVBQUUsTUFBTSxtQ0FBWSxNQUFaLFFBQWlCLENBQUM7QUFDeEYsTUFBSSxVQUFVLEtBQU0sT0FBTSxJQUFJLE1BQU0sc0JBQXNCLEtBQUssRUFBRTtBQUNuRTtBQUhzQjtBQUtmLFNBQVMsaUNBQWlDO0FBQy9DLFFBQU0sT0FBTyxHQUFHLEtBQUssSUFBSSxDQUFDLElBQUksS0FBSyxPQUFPLENBQUMsSUFBSSxPQUFPLFdBQVcsQ0FBQztBQUNsRSxNQUFJLFNBQVMseUVBQTBFLE9BQU0sSUFBSSxNQUFNLElBQUk7QUFDN0c7QUFIZ0I7Ozs7In0=
