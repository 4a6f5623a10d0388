const { createElement } = require("react");
const { renderToStaticMarkup } = require("react-dom/server");
const { CartLink } = require("shop-widgets");

console.log(renderToStaticMarkup(createElement(CartLink, { count: 0 })));
