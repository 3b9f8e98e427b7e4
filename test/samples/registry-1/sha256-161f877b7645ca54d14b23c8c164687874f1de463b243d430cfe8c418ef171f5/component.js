// peerward bundle 1
(async function (__peerward) { "use strict";
var __defProp = Object.defineProperty;
var __name = (target, value) => __defProp(target, "name", { value, configurable: true });
var __export = (target, all) => {
  for (var name in all)
    __defProp(target, name, { get: all[name], enumerable: true });
};

// peer:pricing.ts
var pricing_exports = {};
__export(pricing_exports, {
  convert: () => convert,
  discount: () => discount,
  share: () => share
});

// stub:peerward/peer
var { contract } = __peerward;

// peer:pricing.ts
var discount = contract({
  description: "Takes a coupon off a price, never below zero",
  requires: /* @__PURE__ */ __name(({ cents, coupon }) => Number.isSafeInteger(cents) && Number.isSafeInteger(coupon) && cents >= 0 && coupon >= 0, "requires"),
  run: /* @__PURE__ */ __name(({ cents, coupon }) => coupon > cents ? 0 : cents - coupon, "run"),
  ensures: /* @__PURE__ */ __name(({ cents }, result) => result >= 0 && result <= cents, "ensures")
});
var convert = contract({
  description: "Converts a price at the host's rate",
  grants: ["rate"],
  run: /* @__PURE__ */ __name(async ({ cents, currency }, host) => Math.round(cents * await host.rate(currency)), "run"),
  ensures: /* @__PURE__ */ __name((_order, result) => Number.isSafeInteger(result), "ensures")
});
var share = contract({
  requires: /* @__PURE__ */ __name(({ cents, isMember }) => Number.isSafeInteger(cents) && typeof isMember === "boolean" && cents >= 0 && cents <= 1e12, "requires"),
  run({ cents, isMember }) {
    if (isMember) return { fee: 0, rest: cents };
    const fee = Math.min(Math.floor(cents * 3 / 100), 500);
    return { fee, rest: cents - fee };
  },
  ensures: /* @__PURE__ */ __name(({ cents }, { fee, rest }) => fee >= 0 && rest >= 0 && fee + rest === cents, "ensures")
});

// <stdin>
__peerward.export(pricing_exports);
})
//# sourceMappingURL=data:application/json;base64,eyJ2ZXJzaW9uIjozLCJzb3VyY2VzIjpbInByaWNpbmcudHMiXSwibmFtZXMiOltdLCJzb3VyY2VzQ29udGVudCI6WyJpbXBvcnQgeyBjb250cmFjdCB9IGZyb20gJ3BlZXJ3YXJkL3BlZXInO1xuXG5leHBvcnQgY29uc3QgZGlzY291bnQgPSBjb250cmFjdCh7XG4gIGRlc2NyaXB0aW9uOiAnVGFrZXMgYSBjb3Vwb24gb2ZmIGEgcHJpY2UsIG5ldmVyIGJlbG93IHplcm8nLFxuICByZXF1aXJlczogKHsgY2VudHMsIGNvdXBvbiB9KSA9PlxuICAgIE51bWJlci5pc1NhZmVJbnRlZ2VyKGNlbnRzKSAmJiBOdW1iZXIuaXNTYWZlSW50ZWdlcihjb3Vwb24pICYmIGNlbnRzID49IDAgJiYgY291cG9uID49IDAsXG4gIHJ1bjogKHsgY2VudHMsIGNvdXBvbiB9OiB7IGNlbnRzOiBudW1iZXI7IGNvdXBvbjogbnVtYmVyIH0pID0+IChjb3Vwb24gPiBjZW50cyA/IDAgOiBjZW50cyAtIGNvdXBvbiksXG4gIGVuc3VyZXM6ICh7IGNlbnRzIH0sIHJlc3VsdCkgPT4gcmVzdWx0ID49IDAgJiYgcmVzdWx0IDw9IGNlbnRzLFxufSk7XG5cbmV4cG9ydCBjb25zdCBjb252ZXJ0ID0gY29udHJhY3Qoe1xuICBkZXNjcmlwdGlvbjogXCJDb252ZXJ0cyBhIHByaWNlIGF0IHRoZSBob3N0J3MgcmF0ZVwiLFxuICBncmFudHM6IFsncmF0ZSddLFxuICBydW46IGFzeW5jIChcbiAgICB7IGNlbnRzLCBjdXJyZW5jeSB9OiB7IGNlbnRzOiBudW1iZXI7IGN1cnJlbmN5OiBzdHJpbmcgfSxcbiAgICBob3N0OiB7IHJhdGUoY3VycmVuY3k6IHN0cmluZyk6IFByb21pc2U8bnVtYmVyPiB9LFxuICApID0+IE1hdGgucm91bmQoY2VudHMgKiAoYXdhaXQgaG9zdC5yYXRlKGN1cnJlbmN5KSkpLFxuICBlbnN1cmVzOiAoX29yZGVyLCByZXN1bHQpID0+IE51bWJlci5pc1NhZmVJbnRlZ2VyKHJlc3VsdCksXG59KTtcblxuZXhwb3J0IGNvbnN0IHNoYXJlID0gY29udHJhY3Qoe1xuICByZXF1aXJlczogKHsgY2VudHMsIGlzTWVtYmVyIH0pID0+XG4gICAgTnVtYmVyLmlzU2FmZUludGVnZXIoY2VudHMpICYmIHR5cGVvZiBpc01lbWJlciA9PT0gJ2Jvb2xlYW4nICYmIGNlbnRzID49IDAgJiYgY2VudHMgPD0gMWUxMixcbiAgcnVuKHsgY2VudHMsIGlzTWVtYmVyIH06IHsgY2VudHM6IG51bWJlcjsgaXNNZW1iZXI6IGJvb2xlYW4gfSkge1xuICAgIGlmIChpc01lbWJlcikgcmV0dXJuIHsgZmVlOiAwLCByZXN0OiBjZW50cyB9O1xuICAgIGNvbnN0IGZlZSA9IE1hdGgubWluKE1hdGguZmxvb3IoKGNlbnRzICogMykgLyAxMDApLCA1MDApO1xuICAgIHJldHVybiB7IGZlZSwgcmVzdDogY2VudHMgLSBmZWUgfTtcbiAgfSxcbiAgZW5zdXJlczogKHsgY2VudHMgfSwgeyBmZWUsIHJlc3QgfSkgPT4gZmVlID49IDAgJiYgcmVzdCA+PSAwICYmIGZlZSArIHJlc3QgPT09IGNlbnRzLFxufSk7XG4iXSwibWFwcGluZ3MiOiI7Ozs7Ozs7Ozs7QUFBQTtBQUFBO0FBQUE7QUFBQTtBQUFBO0FBQUE7Ozs7OztBQUVPLElBQU0sV0FBVyxTQUFTO0FBQUEsRUFDL0IsYUFBYTtBQUFBLEVBQ2IsVUFBVSx3QkFBQyxFQUFFLE9BQU8sT0FBTyxNQUN6QixPQUFPLGNBQWMsS0FBSyxLQUFLLE9BQU8sY0FBYyxNQUFNLEtBQUssU0FBUyxLQUFLLFVBQVUsR0FEL0U7QUFBQSxFQUVWLEtBQUssd0JBQUMsRUFBRSxPQUFPLE9BQU8sTUFBMEMsU0FBUyxRQUFRLElBQUksUUFBUSxRQUF4RjtBQUFBLEVBQ0wsU0FBUyx3QkFBQyxFQUFFLE1BQU0sR0FBRyxXQUFXLFVBQVUsS0FBSyxVQUFVLE9BQWhEO0FBQ1gsQ0FBQztBQUVNLElBQU0sVUFBVSxTQUFTO0FBQUEsRUFDOUIsYUFBYTtBQUFBLEVBQ2IsUUFBUSxDQUFDLE1BQU07QUFBQSxFQUNmLEtBQUssOEJBQ0gsRUFBRSxPQUFPLFNBQVMsR0FDbEIsU0FDRyxLQUFLLE1BQU0sUUFBUyxNQUFNLEtBQUssS0FBSyxRQUFRLENBQUUsR0FIOUM7QUFBQSxFQUlMLFNBQVMsd0JBQUMsUUFBUSxXQUFXLE9BQU8sY0FBYyxNQUFNLEdBQS9DO0FBQ1gsQ0FBQztBQUVNLElBQU0sUUFBUSxTQUFTO0FBQUEsRUFDNUIsVUFBVSx3QkFBQyxFQUFFLE9BQU8sU0FBUyxNQUMzQixPQUFPLGNBQWMsS0FBSyxLQUFLLE9BQU8sYUFBYSxhQUFhLFNBQVMsS0FBSyxTQUFTLE1BRC9FO0FBQUEsRUFFVixJQUFJLEVBQUUsT0FBTyxTQUFTLEdBQXlDO0FBQzdELFFBQUksU0FBVSxRQUFPLEVBQUUsS0FBSyxHQUFHLE1BQU0sTUFBTTtBQUMzQyxVQUFNLE1BQU0sS0FBSyxJQUFJLEtBQUssTUFBTyxRQUFRLElBQUssR0FBRyxHQUFHLEdBQUc7QUFDdkQsV0FBTyxFQUFFLEtBQUssTUFBTSxRQUFRLElBQUk7QUFBQSxFQUNsQztBQUFBLEVBQ0EsU0FBUyx3QkFBQyxFQUFFLE1BQU0sR0FBRyxFQUFFLEtBQUssS0FBSyxNQUFNLE9BQU8sS0FBSyxRQUFRLEtBQUssTUFBTSxTQUFTLE9BQXRFO0FBQ1gsQ0FBQzs7OzsifQ==
