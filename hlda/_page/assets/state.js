// One state, from which every view is redrawn. `update` is the only way to change the selection.

const state = {
  // These are in the address.
  chosen: root,
  query: "",
  filters: new Map(), // column -> the names of the groups and values that pass
  tab: null, // of the panel
  by: null, // the column to split by
  row: null, // the document that was opened last
  // These are not.
  view: "overview", // the part that a phone shows
  order: "typical",
  ranking: "probability",
  isColoured: false, // whether an open document shows each word's level
  isByTags: false, // whether a row counts for every topic that it speaks of
  isEditing: false,
  ticked: new Set(), // topics
  tickedRows: new Set(),
  open: new Set(),
  openInSearch: new Set(),
  found: null, // while searching: see `find`
  rows: allRows, // those that pass the filters
};

const openTopics = () => (state.found ? state.openInSearch : state.open);

/** The topic whose children the overview shows. */
function zoomed() {
  const { chosen } = state;
  return chosen.children.length ? chosen : (chosen.parent ?? root);
}

/** The documents of `topic` that pass the filters and the search, in no particular order. */
const shownRows = (topic) => rowsIn(topic, state.found?.rows ?? state.rows);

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
  const differs = (...keys) => keys.some((key) => state[key] !== before[key]);
  if (state.isEditing) state.isByTags = false; // an edit goes by each row's own topic
  if (differs("query", "filters", "isByTags")) recount();
  // A search stays in the chosen branch only as long as it finds something there.
  if (!("chosen" in changes) && state.query !== before.query && state.found) {
    const { lit, isByNumber } = state.found;
    state.chosen = lineage(state.chosen).findLast((topic) => lit.has(topic) || (topic.hits && !isByNumber)) ?? root;
  }
  const isNewList = differs("chosen", "query", "filters", "order", "isByTags");
  if (isNewList && !("row" in changes)) state.row = null;
  if (isNewList) state.tickedRows = new Set(); // no edit may take a row that is out of sight
  if (isNewList || differs("isEditing", "row")) forgetList();
  if ("chosen" in changes || isNewList) {
    for (const above of lineage(state.chosen.parent)) openTopics().add(above);
  }
  if (history) writeAddress(history);
  draw();
  if (isNewList || differs("view", "row")) {
    byId("panel").scrollTop = 0;
    if (state.chosen.listItem?.isConnected) reveal(state.chosen.listItem, byId("tree"));
  }
}

/** On a phone, a topic that has nothing to zoom into opens its panel. */
function choose(topic, changes = {}, history = "push") {
  const view = phone.matches && !topic.children.length ? "panel" : state.view;
  update({ chosen: topic, view, ...changes }, history);
}
