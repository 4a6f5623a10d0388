const assert = require("node:assert");
const { test } = require("node:test");
const { allocate, splitEvenly } = require("fair-share");

test("splits in proportion to the weights", () => {
  assert.deepStrictEqual(allocate(1000, [3, 1]), [750, 250]);
});

test("gives a left-over cent to the first share", () => {
  assert.deepStrictEqual(splitEvenly(100, 3), [34, 33, 33]);
});

test("refuses weights that add up to zero", () => {
  assert.throws(() => allocate(100, []), RangeError);
});
