// One state, from which every view is redrawn. `update` is the only way to change the selection.

const state = {
  // These are in the address.
  chosen: root,
  query: "",
  filters: new Map(), // column -> the names of the groups and values that pass
  tab: null, // of the panel
  by: null, // the column to split by
  view: "overview", // the part that a phone shows
  row: null, // the document that was opened last
  // These are not.
  order: "typical",
  ranking: "probability",
  open: new Set(),
  openInSearch: new Set(),
  found: null, // while searching: see `find`
  rows: allRows, // those that pass the filters
};

const lineage = (topic) => (topic ? [...lineage(topic.parent), topic] : []);
const subtree = (topic) => [topic, ...topic.children.flatMap(subtree)];
const nameOf = (topic) => (topic === root && !topic.custom ? "All topics" : topic.label);
const openTopics = () => (state.found ? state.openInSearch : state.open);

/** The topic whose children the overview shows. */
function zoomed() {
  const { chosen } = state;
  return chosen.children.length ? chosen : (chosen.parent ?? root);
}

/** Those of `rows` that are in `topic` or below it. */
function rowsIn(topic, rows) {
  const members = new Set(subtree(topic));
  const isInside = topics.map((leaf) => members.has(leaf.holder));
  return rows.filter((row) => isInside[documents.leaf[row]]);
}

/** The documents that the panel lists and the CSV holds, in no particular order. */
const selectedRows = () => rowsIn(state.chosen, state.found?.rows ?? state.rows);

/** Set `topic[name]` to the number of `rows` in each topic's subtree. */
function countRows(name, rows) {
  for (const topic of topics) topic[name] = documents ? 0 : topic.ownSize;
  for (const row of rows) topics[documents.leaf[row]].holder[name]++;
  for (const topic of subtree(root).slice(1).reverse()) topic.parent[name] += topic[name];
}

/** Work out again everything that follows from the edits, the filters and the query. */
function recount() {
  state.rows = filteredRows(state.filters);
  countRows("size", state.rows);
  state.found = find(state.query);
  state.openInSearch = new Set(state.found?.lit);
}

/** `history` is "push", "replace", or null to leave the address alone. */
function update(changes, history = "push") {
  const before = { ...state };
  Object.assign(state, changes);
  if (state.query !== before.query || state.filters !== before.filters) recount();
  // A search stays in the chosen branch only as long as it finds something there.
  if (!("chosen" in changes) && state.query !== before.query && state.found) {
    const hasResults = (topic) => topic.hits || state.found.lit.has(topic);
    state.chosen = lineage(state.chosen).findLast(hasResults) ?? state.chosen;
  }
  const isNewList = ["chosen", "query", "filters", "order"].some((key) => state[key] !== before[key]);
  if (isNewList && !("row" in changes)) state.row = null;
  if (isNewList) forgetList();
  if ("chosen" in changes || isNewList) {
    for (const above of lineage(state.chosen.parent)) openTopics().add(above);
  }
  if (history) writeAddress(history);
  draw();
  if (isNewList && state.chosen.listItem?.isConnected) reveal(state.chosen.listItem, byId("tree"));
}

/** On a phone, a topic that has nothing to zoom into opens its panel. */
function choose(topic, changes = {}) {
  const view = phone.matches && !topic.children.length ? "panel" : state.view;
  update({ chosen: topic, view, ...changes });
}
