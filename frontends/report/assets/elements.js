"use strict";
// What every page is built from. Every text goes in as a text node, so no name can become markup.

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const hint = (text) => element("p", { className: "hint" }, text);

/** Makes a row of a table work as a button does. Other keys keep their meaning. */
function choosable(row, choose, className = "rule") {
  row.addEventListener("keydown", (event) => {
    if (event.target !== row || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    choose();
  });
  return Object.assign(row, { className, tabIndex: 0, onclick: choose });
}

// On paper, nothing can be unfolded.
window.addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((folded) => (folded.open = true)));
