// Everything on the page is made here, from text nodes and attributes, so a user's text is never read as markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const grouped = (number) => number.toLocaleString("en-US");
const counted = (number, unit) => `${grouped(number)} ${unit}${Number(number) === 1 ? "" : "s"}`;

function key(attributes, name) {
  return html("span", {}, html("span", { class: "key", ...attributes }), name);
}

function table(headings, rows) {
  const line = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell === "" ? "(empty)" : cell)));
  const whole = html("table", {}, line("th", headings), rows.map((row) => line("td", row)));
  return html("div", { class: "rows" }, whole);
}
