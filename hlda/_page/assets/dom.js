// Making elements and wording numbers.
// Users' text reaches the page only as text nodes and attribute values, never as markup.

const byId = (id) => document.getElementById(id);
const number = new Intl.NumberFormat("en").format;
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.001 ? 2 : 1)}%`;
const total = (numbers) => numbers.reduce((sum, n) => sum + n, 0);
const greatest = (numbers) => numbers.reduce((most, n) => Math.max(most, n), 0);
const phone = matchMedia("(max-width: 760px)");

/** Content that is null or false is left out. */
function element(tag, className, ...content) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...content.filter((part) => part !== null && part !== false));
  return node;
}

function button(className, action, ...content) {
  return Object.assign(element("button", className, ...content), { type: "button", onclick: action });
}

function once(make) {
  let made;
  return () => (made ??= make());
}

function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/** Make `nodes` the children of `parent`, without moving (and so blurring) any that stay. */
function reconcile(parent, nodes) {
  const wanted = new Set(nodes);
  for (const node of [...parent.children]) if (!wanted.has(node)) node.remove();
  let next = parent.firstElementChild;
  for (const node of nodes) {
    if (node === next) next = next.nextElementSibling;
    else parent.insertBefore(node, next);
  }
}

/** Not scrollIntoView, which would also scroll the notebook around the page. */
function reveal(node, list) {
  const [inner, outer] = [node, list].map((each) => each.getBoundingClientRect());
  const above = inner.top - outer.top;
  list.scrollTop += Math.min(above, Math.max(inner.bottom - outer.bottom, 0));
}

function onKey(event, actions) {
  const action = actions[event.key];
  if (!action || event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
  event.preventDefault();
  event.stopPropagation();
  action();
}

function download(name, type, parts) {
  const href = URL.createObjectURL(new Blob(parts, { type }));
  Object.assign(element("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
