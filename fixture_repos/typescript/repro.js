const assert = require("node:assert");
const { splitEvenly } = require("fair-share");

const total = splitEvenly(200, 3).reduce((sum, share) => sum + share, 0);
assert.strictEqual(total, 200);
