exports.fail = function fail() {
  require('./sloppy.cjs').fail();
};
exports.seen = { ...require('./sloppy.cjs'), fail: null };
