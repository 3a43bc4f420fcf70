// Wiring the views to each other and to the controls.

function drawSearch() {
  const { found, query, chosen } = state;
  if (byId("search").value !== query) byId("search").value = query;
  const matches = [...(found?.matches.keys() ?? [])];
  const at = matches.indexOf(chosen);
  byId("matches").textContent = !found
    ? ""
    : [
        at < 0 ? counted(matches.length, "topic") : `match ${at + 1} of ${number(matches.length)}`,
        documents && !found.isByNumber && counted(found.rows.length, "document"),
      ]
        .filter(Boolean)
        .join(" · ");
  byId("previous").hidden = byId("next").hidden = !matches.length;
  byId("results").hidden = !found;
}

function draw() {
  const shown = subtree(root).filter(isReal);
  byId("summary").textContent = [
    `${state.filters.size ? `${number(root.size)} of ` : ""}${counted(root.fullSize, "document")}`,
    emptyTopic.size && counted(emptyTopic.size, "empty row"),
    counted(shown.length, "topic"),
    counted(greatest(shown.map((topic) => topic.indent)) + 1, "level"),
    edits.length && counted(edits.length, "edit"),
  ]
    .filter(Boolean)
    .join(" · ");
  document.body.dataset.view = state.view;
  for (const node of byId("views").children) node.ariaPressed = node.dataset.view === state.view;
  byId("chosen-name").textContent = nameOf(state.chosen);
  byId("tagging").hidden = !tagsOfRow.size || state.isEditing;
  byId("by-tags").checked = state.isByTags;
  drawEditing();
  drawSearch();
  drawFilters();
  drawTree();
  drawOverview();
  drawPanel();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
}

const CLICKS = {
  theme: switchTheme,
  previous: () => stepThroughMatches(-1),
  next: () => stepThroughMatches(1),
  filter: askForFilter,
  undo,
  redo,
  download: askWhatToDownload,
  edit: () => update({ isEditing: !state.isEditing, ticked: new Set(), tickedRows: new Set() }, null),
  review,
  import: () => byId("file").click(),
  export: showExport,
  expand: () => openOnly(subtree(root)),
  collapse: () => openOnly([root]),
  untick: () => update({ ticked: new Set() }, null),
  "move-rows": () => askWhereRowsGo(state.tickedRows.size ? [...state.tickedRows] : listedRows()),
  csv: downloadSelection,
  elsewhere: () => choose(root),
  more: showMore,
  "by-probability": () => update({ ranking: "probability" }),
  "by-distinctive": () => update({ ranking: "distinctive" }),
  "dialog-close": closeDialog,
};
for (const [id, action] of Object.entries(CLICKS)) byId(id).onclick = action;
for (const [name, { key }] of Object.entries(ACTIONS)) {
  const title = `${key.length > 1 ? key : key.toUpperCase()} in the tree`;
  Object.assign(byId(name) ?? {}, { title, onclick: () => act(name, [state.chosen]) });
  Object.assign(byId(`${name}-ticked`) ?? {}, { title, onclick: () => act(name, tickedTopics()) });
}
// An edit changes what lies under the pointer, so the second click of a double click must not make another.
const isRepeat = ({ detail, target }) => detail > 1 && target.closest("#actions, #ticked, dialog button");
addEventListener("click", (event) => isRepeat(event) && event.stopPropagation(), true);
byId("file").onchange = ({ target }) =>
  target.files[0] && importFile(target.files[0]).finally(() => (target.value = ""));
for (const node of byId("views").children) node.onclick = () => update({ view: node.dataset.view });
for (const tab of TABS) {
  byId(`tab-${tab}`).hidden = false;
  byId(`tab-${tab}`).onclick = () => update({ tab: tab === TABS[0] ? null : tab }, "replace");
}
byId("order").onchange = ({ target }) => update({ order: target.value }, "replace");
byId("by-tags").onchange = ({ target }) => update({ isByTags: target.checked }, null);
byId("by").onchange = ({ target }) => update({ by: columns[target.value] }, "replace");
byId("dialog").onclose = () => byId("dialog").open || byId("dialog-body").replaceChildren();

// One search is one step in the history, however many keys and matches it took.
byId("search").oninput = ({ target }) =>
  update({ query: target.value }, state.query && target.value ? "replace" : "push");
byId("search").onkeydown = (event) =>
  onKey(event, { Enter: () => stepThroughMatches(event.shiftKey ? -1 : 1), Escape: () => update({ query: "" }) });
document.onkeydown = (event) => {
  if (event.target.matches("input:not([type=checkbox]), textarea") || byId("dialog").open) return;
  if (state.isEditing && (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z") {
    event.preventDefault();
    (event.shiftKey ? redo : undo)();
  }
  onKey(event, { "/": () => byId("search").focus(), F2: () => act("rename", [state.chosen]) });
};
addEventListener("keydown", (event) => drag?.hasMoved && onKey(event, { Escape: endDrag }), true);
window.onpopstate = () => update(readAddress(), null);

fillWithColumns(byId("by"));
byId("filter").hidden = !columns.length;
byId("search").placeholder = documents ? "Search topics and documents" : "Search topics";
if (documents?.budget) Object.assign(byId("budget"), { hidden: false, textContent: describeBudget() });
byId("rare").hidden = Boolean(documents?.texts);
state.isEditing = storedEdits()?.length > 0; // work that was begun in this browser
buildTopics((edits = storedEdits() ?? saved.edits ?? []));
state.open = new Set(subtree(root).length <= 60 ? subtree(root) : [root]);
update(readAddress(), null);
new ResizeObserver(() => drawOverview(false)).observe(byId("map"));
new IntersectionObserver((seen) => seen.at(-1).isIntersecting && showMore()).observe(byId("more"));
setTimeout(prepareSearch, 50);
