const assert = require("node:assert");
const { test } = require("node:test");
const { createElement } = require("react");
const { renderToStaticMarkup } = require("react-dom/server");
const { Badge, CartLink } = require("shop-widgets");

test("the link shows how many items the cart holds", () => {
  const html = renderToStaticMarkup(createElement(CartLink, { count: 3 }));
  assert.strictEqual(html, '<a href="/cart">Cart<span class="badge">3</span></a>');
});

test("a badge caps its number", () => {
  const html = renderToStaticMarkup(createElement(Badge, { count: 120 }));
  assert.strictEqual(html, '<span class="badge">99+</span>');
});
