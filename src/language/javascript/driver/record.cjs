// Appends one event to the record, at once, since the process may be about to end.
"use strict";
const { appendFileSync } = require("fs");

const { stringify } = JSON;
const file = process.env.REPROFORGE_RECORD;
// JSON may hold half a surrogate pair, which is no text.
const wellFormed = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);

module.exports = (event) => file && appendFileSync(file, `${stringify(event, wellFormed)}\n`);
