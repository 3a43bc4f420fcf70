// The explorer: one state, and three views that are redrawn from it.
// Users' text reaches the page only as text nodes and attribute values, never as markup.

const byId = (id) => document.getElementById(id);
const { topics, words, documents } = JSON.parse(byId("data").textContent);
const root = topics[0];
const foldedWords = words.map((word) => word.toLowerCase());
for (const topic of topics) {
  topic.parent = topics[topic.parent];
  topic.children = [];
  topic.rank = topic.parent?.children.push(topic) ?? 1;
  topic.indent = topic.parent ? topic.parent.indent + 1 : 0;
}

const state = {
  chosen: root,
  zoom: root,
  ranking: "probability",
  open: new Set(topics.length <= 25 ? topics : [root]),
  queries: [],
  matches: null, // while searching: topics, best first
  onWayToMatch: null,
  openBeforeSearch: null,
};

const lineage = (topic) => (topic ? [...lineage(topic.parent), topic] : []);
const number = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(share < 0.001 ? 2 : 1)}%`;

function element(tag, className, ...content) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...content);
  return node;
}

function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
}

// Search

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;

/** Whether a word of `text` starts with `query`; in scripts with no spaces, any part may. */
function fits(text, query) {
  return text.startsWith(query) || text.includes(UNSPACED.test(query) ? query : ` ${query}`);
}

function marked(text) {
  const folded = text.toLowerCase();
  return state.queries.some((query) => fits(folded, query)) ? element("mark", "", text) : text;
}

/** How well each topic fits one query: whole words beat their beginnings, labels beat both. */
function scores(query) {
  const factors = foldedWords.map((word) => (word === query ? 1 : fits(word, query) * 0.01));
  return topics.map((topic) => {
    if (topic.custom && fits(topic.label.toLowerCase(), query)) return 2;
    const weighted = [...topic.probability, ...topic.distinctive.map(([word]) => [word, 1e-6])];
    return Math.max(0, ...weighted.map(([word, weight]) => factors[word] * weight));
  });
}

function search(text) {
  state.queries = text.toLowerCase().split(/[\s,]+/).filter(Boolean);
  if (state.queries.length) {
    const each = state.queries.map(scores);
    const score = new Map(topics.map((topic, i) => [topic, Math.min(...each.map((s) => s[i]))]));
    const found = topics.filter((topic) => score.get(topic) > 0);
    state.matches = new Set(found.sort((a, b) => score.get(b) - score.get(a)));
    state.onWayToMatch = new Set(found.flatMap(lineage));
    state.openBeforeSearch ??= state.open;
    state.open = new Set(state.onWayToMatch);
  } else if (state.matches) {
    state.open = new Set([...state.openBeforeSearch, ...lineage(state.chosen.parent)]);
    state.matches = state.onWayToMatch = state.openBeforeSearch = null;
  }
  byId("matches").textContent = state.matches ? counted(state.matches.size, "topic") : "";
  draw();
}

// The collapsible tree

const listedChildren = (topic) =>
  topic.children.filter((child) => state.onWayToMatch?.has(child) ?? true);

function listedTopics(topic = root) {
  const below = state.open.has(topic) ? listedChildren(topic) : [];
  return [topic, ...below.flatMap((child) => listedTopics(child))];
}

function makeRow(topic) {
  const twist = element("span", "twist");
  const name = element("span", "name", topic.label);
  const row = element("div", "row", twist, name, element("span", "count", number(topic.size)));
  setAttributes(row, {
    role: "treeitem",
    title: topic.label,
    "data-topic": topic.id,
    "aria-level": topic.indent + 1,
    "aria-posinset": topic.rank,
    "aria-setsize": topic.parent?.children.length ?? 1,
  });
  row.style.setProperty("--indent", topic.indent);
  row.style.setProperty("--colour", topic.colour);
  row.onclick = (event) => {
    if (event.target === twist && topic.children.length) return toggle(topic);
    state.open.add(topic);
    choose(topic);
  };
  row.onkeydown = (event) => onRowKey(event, topic);
  return row;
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

function drawTree() {
  const listed = listedTopics();
  const tabStop = lineage(state.chosen).findLast((topic) => listed.includes(topic));
  for (const topic of listed) {
    const row = (topic.row ??= makeRow(topic));
    row.tabIndex = topic === tabStop ? 0 : -1;
    row.ariaSelected = topic === state.chosen;
    row.ariaExpanded = listedChildren(topic).length ? state.open.has(topic) : null;
    row.classList.toggle("dim", state.matches?.has(topic) === false);
  }
  reconcile(byId("tree"), listed.map((topic) => topic.row));
}

function toggle(topic) {
  if (!state.open.delete(topic)) state.open.add(topic);
  drawTree();
}

function onRowKey(event, topic) {
  const listed = listedTopics();
  const at = listed.indexOf(topic);
  const [child] = listedChildren(topic);
  const isOpen = child && state.open.has(topic);
  const go = (target) => {
    if (!target) return;
    choose(target);
    target.row.focus();
  };
  onKey(event, {
    ArrowDown: () => go(listed[at + 1]),
    ArrowUp: () => go(listed[at - 1]),
    Home: () => go(root),
    End: () => go(listed.at(-1)),
    ArrowRight: () => (child && !isOpen ? toggle(topic) : go(child)),
    ArrowLeft: () => (isOpen ? toggle(topic) : go(topic.parent)),
    Enter: () => topic.row.click(),
    " ": () => toggle(topic),
  });
}

function onKey(event, actions) {
  const action = actions[event.key];
  if (!action || event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
  event.preventDefault();
  action();
}

// The overview

const TILE_LINE = 16;
const TILE_HEADER = 25;
let tiled = []; // the topics that have a tile

/** Tiles for the children of `parent` and, where there is room, for theirs. */
function layOut(parent, box, nested) {
  const members = parent.children.length ? parent.children : [parent];
  const boxes = squarify(members.map((topic) => Math.max(topic.size, 0.5)), box);
  return members.flatMap((topic, i) => {
    const crowded = Math.min(boxes[i].width, boxes[i].height) < 16;
    const own = inset(boxes[i], crowded ? 0.5 : nested ? 1 : 2.5);
    const isFamily = !nested && topic.children.length > 0 && own.width > 44 && own.height > 48;
    const tile = { topic, box: own, isFamily };
    if (!(own.width > 0 && own.height > 0)) return [];
    return isFamily ? [tile, ...layOut(topic, inset(own, 3, TILE_HEADER), true)] : [tile];
  });
}

function makeTile(topic) {
  const tile = element("button", topic.children.length ? "tile opens" : "tile");
  const name = `${topic.label} (${counted(topic.size, "document")})`;
  setAttributes(tile, { type: "button", title: name, "aria-label": name, "data-topic": topic.id });
  tile.style.setProperty("--colour", topic.colour);
  tile.onclick = () => chooseInOverview(topic, topic.children.length ? topic : state.zoom);
  tile.onkeydown = (event) => {
    const step = (by) => () => tiled.at((tiled.indexOf(topic) + by) % tiled.length).tile.focus();
    onKey(event, {
      ArrowRight: step(1),
      ArrowDown: step(1),
      ArrowLeft: step(-1),
      ArrowUp: step(-1),
      Escape: () => chooseInOverview(state.zoom, state.zoom.parent ?? root),
    });
  };
  return tile;
}

function tileText(topic, { width, height }, isFamily) {
  const lines = Math.min(Math.floor((height - 7) / TILE_LINE), 8);
  if (width < 36 || lines < 1) return [];
  if (isFamily || (lines === 1 && width > 110)) return [element("b", "", topic.label)];
  const ranked = topic.distinctive.length ? topic.distinctive : topic.probability;
  const texts = [...(topic.custom ? [topic.label] : []), ...ranked.map(([word]) => words[word])];
  return texts.slice(0, lines).map((text, i) => element(i ? "span" : "b", "", marked(text)));
}

function drawOverview(animated = true) {
  const map = byId("map");
  map.classList.toggle("animated", animated && topics.length < 500);
  const box = { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight };
  const tiles = layOut(state.zoom, box, false);
  tiled = tiles.map(({ topic }) => topic);
  const tabStop = tiled.includes(state.chosen) ? state.chosen : tiled[0];
  for (const { topic, box, isFamily } of tiles) {
    const tile = (topic.tile ??= makeTile(topic));
    const [left, top, width, height] = [box.x, box.y, box.width, box.height].map((n) => `${n}px`);
    Object.assign(tile.style, { left, top, width, height });
    tile.tabIndex = topic === tabStop ? 0 : -1;
    tile.ariaCurrent = topic === state.chosen;
    tile.classList.toggle("family", isFamily);
    tile.classList.toggle("dim", state.onWayToMatch?.has(topic) === false);
    tile.replaceChildren(...tileText(topic, box, isFamily));
  }
  reconcile(map, tiled.map((topic) => topic.tile));
  reconcile(byId("crumbs"), lineage(state.zoom).map((topic) => (topic.crumb ??= makeCrumb(topic))));
}

function makeCrumb(topic) {
  const crumb = element("button", "", topic === root ? "All topics" : topic.label);
  crumb.onclick = () => choose(topic);
  return crumb;
}

function chooseInOverview(topic, zoom) {
  choose(topic, zoom);
  byId("map").querySelector('[tabindex="0"]')?.focus({ preventScroll: true });
}

// The panel

const PANEL_WORDS = 12;

function wordRow([word, weight], largest) {
  const bar = element("span", "weight");
  bar.style.width = `${(100 * weight) / largest}%`;
  const value = state.ranking === "probability" ? percent(weight) : weight.toFixed(3);
  const name = element("span", "word", marked(words[word]));
  name.title = words[word];
  return element("li", "", name, bar, element("span", "count", value));
}

function documentRow(index) {
  const [id, text] = documents[index];
  const summary = element("summary", "", element("b", "", id), element("span", "text", text));
  return element("li", "", element("details", "", summary));
}

function drawPanel() {
  const topic = state.chosen;
  byId("panel").style.setProperty("--colour", topic.colour);
  byId("place").textContent = `Topic ${topic.id} · level ${topic.level}`;
  byId("label").textContent = topic.label;
  byId("size").textContent = [
    counted(topic.size, "document"),
    ...(topic.parent && root.size ? [`${percent(topic.size / root.size)} of all`] : []),
    ...(topic.children.length ? [counted(topic.children.length, "subtopic")] : []),
  ].join(" · ");
  for (const ranking of ["probability", "distinctive"]) {
    byId(`by-${ranking}`).ariaPressed = ranking === state.ranking;
  }
  const ranked = topic[state.ranking];
  const sought = (word) => state.queries.some((query) => fits(foldedWords[word], query));
  const shown = ranked.filter(([word], i) => i < PANEL_WORDS || sought(word));
  byId("words").replaceChildren(...shown.map((pair) => wordRow(pair, ranked[0][1])));
  byId("documents").replaceChildren(...topic.typical.map(documentRow));
}

// Wiring

function draw() {
  drawTree();
  drawOverview();
  drawPanel();
}

function choose(topic, zoom = topic.children.length ? topic : (topic.parent ?? root)) {
  Object.assign(state, { chosen: topic, zoom });
  for (const ancestor of lineage(topic.parent)) state.open.add(ancestor);
  draw();
  byId("panel").scrollTop = 0;
  if (!topic.row?.isConnected) return;
  // Not scrollIntoView, which would also scroll the notebook around the page.
  const [row, list] = [topic.row, byId("tree")].map((node) => node.getBoundingClientRect());
  byId("tree").scrollTop += Math.min(row.top - list.top, 0) + Math.max(row.bottom - list.bottom, 0);
}

function clearSearch() {
  byId("search").value = "";
  search("");
}

function chooseNextMatch() {
  const matches = [...(state.matches ?? [])];
  if (matches.length) choose(matches[(matches.indexOf(state.chosen) + 1) % matches.length]);
}

function openOnly(open) {
  state.open = new Set(open);
  drawTree();
}

byId("search").oninput = (event) => search(event.target.value);
byId("search").onkeydown = (event) => onKey(event, { Enter: chooseNextMatch, Escape: clearSearch });
document.onkeydown = (event) => {
  if (event.target !== byId("search")) onKey(event, { "/": () => byId("search").focus() });
};
byId("expand").onclick = () => openOnly(topics);
byId("collapse").onclick = () => openOnly([root]);
for (const ranking of ["probability", "distinctive"]) {
  byId(`by-${ranking}`).onclick = () => {
    state.ranking = ranking;
    drawPanel();
  };
}
byId("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
};

const depth = topics.reduce((deepest, topic) => Math.max(deepest, topic.indent), 0) + 1;
byId("summary").textContent = [
  counted(root.size, "document"),
  counted(topics.length, "topic"),
  counted(depth, "level"),
].join(" · ");
byId("typical").hidden = !documents.length;
draw();
new ResizeObserver(() => drawOverview(false)).observe(byId("map"));
