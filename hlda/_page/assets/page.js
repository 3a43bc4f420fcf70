// Wiring the views to each other and to the controls.

function drawSearch() {
  const { found, query, chosen } = state;
  if (byId("search").value !== query) byId("search").value = query;
  const matches = [...(found?.matches.keys() ?? [])];
  const at = matches.indexOf(chosen);
  byId("matches").textContent = !found ? "" : [
    at < 0 ? counted(matches.length, "topic") : `match ${at + 1} of ${number(matches.length)}`,
    documents && counted(found.rows.length, "document"),
  ].filter(Boolean).join(" · ");
  byId("previous").hidden = byId("next").hidden = !matches.length;
  byId("results").hidden = !found;
}

function draw() {
  const shown = subtree(root);
  const depth = greatest(shown.map((topic) => topic.indent)) + 1;
  const all = state.filters.size ? `${number(root.size)} of ${counted(allRows.length, "document")}` : null;
  byId("summary").textContent = [
    all ?? counted(root.size, "document"),
    counted(shown.length, "topic"),
    counted(depth, "level"),
  ].join(" · ");
  document.body.dataset.view = state.view;
  for (const node of byId("views").children) node.ariaPressed = node.dataset.view === state.view;
  byId("chosen-name").textContent = nameOf(state.chosen);
  byId("editing").hidden = !edits.length && !undone.length;
  byId("undo").disabled = byId("export").disabled = !edits.length;
  byId("redo").disabled = !undone.length;
  byId("export").textContent = `Export ${counted(edits.length, "edit")}`;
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
  export: showEdits,
  expand: () => openOnly(topics),
  collapse: () => openOnly([root]),
  rename: askForName,
  merge: () => askForTarget("merge"),
  move: () => askForTarget("move"),
  drop: () => addEdit({ op: "drop", topic: state.chosen.id }),
  csv: downloadCsv,
  elsewhere: () => choose(root),
  more: showMore,
  "by-probability": () => update({ ranking: "probability" }),
  "by-distinctive": () => update({ ranking: "distinctive" }),
  "dialog-close": () => byId("dialog").close(),
};
for (const [id, action] of Object.entries(CLICKS)) byId(id).onclick = action;
for (const node of byId("views").children) node.onclick = () => update({ view: node.dataset.view });
for (const tab of TABS) {
  byId(`tab-${tab}`).hidden = false;
  byId(`tab-${tab}`).onclick = () => update({ tab: tab === TABS[0] ? null : tab }, "replace");
}
byId("order").onchange = ({ target }) => update({ order: target.value }, "replace");
byId("by").onchange = ({ target }) => update({ by: columns[target.value] }, "replace");
byId("dialog").onclose = () => byId("dialog").open || byId("dialog-body").replaceChildren();

// One search is one step in the history, however many keys it took.
let isTyping = false;
byId("search").oninput = ({ target }) => {
  update({ query: target.value }, isTyping && target.value ? "replace" : "push");
  isTyping = target.value !== "";
};
byId("search").onblur = () => (isTyping = false);
byId("search").onkeydown = (event) => {
  const then = (action) => () => {
    isTyping = false;
    action();
  };
  onKey(event, {
    Enter: then(() => stepThroughMatches(event.shiftKey ? -1 : 1)),
    Escape: then(() => update({ query: "" })),
  });
};
document.onkeydown = (event) => {
  if (event.target.matches("input, textarea") || byId("dialog").open) return;
  if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z") {
    event.preventDefault();
    (event.shiftKey ? redo : undo)();
  }
  onKey(event, { "/": () => byId("search").focus(), F2: askForName });
};
window.onpopstate = () => {
  isTyping = false;
  update(readAddress(), null);
};
window.onstorage = ({ key }) => {
  if (key !== STORAGE_KEY) return;
  undone = [];
  setEdits(storedEdits()); // another tab's, which the next edit here would otherwise overwrite
};

fillWithColumns(byId("by"));
byId("filter").hidden = !columns.length;
byId("search").placeholder = documents ? "Search topics and documents" : "Search topics";
if (documents?.budget) Object.assign(byId("budget"), { hidden: false, textContent: describeBudget() });
edits = storedEdits();
buildTree();
state.open = new Set(subtree(root).length <= 60 ? topics : [root]);
update(readAddress(), null);
new ResizeObserver(() => drawOverview(false)).observe(byId("map"));
new IntersectionObserver((seen) => seen.at(-1).isIntersecting && showMore()).observe(byId("more"));
setTimeout(prepareSearch, 50);
