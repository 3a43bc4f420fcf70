// The dialogs: naming a topic, picking another one, choosing a filter, and exporting the edits.

const MOST_CHOICES = 200;

function showDialog(title, ...content) {
  byId("dialog-title").textContent = title;
  byId("dialog-body").replaceChildren(...content);
  byId("dialog").showModal();
  byId("dialog-body").querySelector("input, button")?.focus();
}

function commit(edit) {
  byId("dialog").close();
  addEdit(edit);
}

function askForName() {
  const topic = state.chosen;
  const input = Object.assign(element("input"), { value: topic.label, ariaLabel: "Name" });
  const save = () => {
    const to = input.value.trim().toWellFormed();
    if (to) commit({ op: "rename", topic: topic.id, to });
  };
  input.onkeydown = (event) => onKey(event, { Enter: save });
  showDialog(`Rename topic ${topic.id}`, input, button("primary", save, "Rename"));
  input.select();
}

/** A list with a box that narrows it. `choices` gives the items for what is typed there. */
function picker(choices, makeItem) {
  const input = Object.assign(element("input"), { type: "search", placeholder: "Find", ariaLabel: "Find" });
  const [items, note] = [element("div", "choices"), element("p", "hint")];
  const refresh = () => {
    const found = choices(phraseOf(input.value));
    items.replaceChildren(...found.slice(0, MOST_CHOICES).map(makeItem));
    const left = found.length - MOST_CHOICES;
    note.textContent = left > 0 ? `Type to find among ${number(left)} more.` : found.length ? "" : "None";
  };
  input.oninput = refresh;
  input.onkeydown = (event) => onKey(event, { Enter: () => input.value && items.firstChild?.click() });
  refresh();
  return { nodes: [input, items, note], refresh };
}

function askForTarget(op) {
  const topic = state.chosen;
  const isSibling = (other) => other.parent === topic.parent;
  const targets = targetsOf(op, topic).sort((a, b) => isSibling(b) - isSibling(a));
  const editFor = ({ id }) => (op === "merge" ? { op, topics: [id, topic.id] } : { op, topic: topic.id, under: id });
  const fits = (typed) => (target) => fold(nameOf(target)).includes(typed) || String(target.id) === typed;
  const { nodes } = picker((typed) => targets.filter(fits(typed)), (target) => {
    const where = element("small", "", lineage(target.parent).slice(1).map(nameOf).join(" › "));
    const name = element("span", "name", nameOf(target), where);
    const item = button("", () => commit(editFor(target)), name, element("span", "count", number(target.size)));
    item.style.setProperty("--colour", target.colour);
    return setAttributes(item, { "data-topic": target.id });
  });
  showDialog(op === "merge" ? `Merge “${topic.label}” into` : `Move “${topic.label}” under`, ...nodes);
}

/** A column's groups that have documents and, once something is typed, its single values too. */
function filterChoices(column, typed) {
  const rows = filteredRows(filtersWithout(column));
  const counts = new Map();
  countByGroup(column, rows).forEach((count, i) => count && counts.set(column.groups[i], count));
  if (typed && column.isOrdered) {
    const single = { ...column, groups: column.values, groupOf: column.values.map((_, i) => i) };
    countByGroup(single, rows).forEach((count, i) => count && column.values[i] && counts.set(column.values[i], count));
  }
  const found = [...counts].filter(([name]) => fold(name).includes(typed));
  return column.isOrdered ? found : found.sort((a, b) => b[1] - a[1]);
}

function askForFilter() {
  const select = Object.assign(element("select"), { ariaLabel: "Column" });
  fillWithColumns(select);
  select.value = columns.indexOf([...state.filters.keys()].at(-1) ?? columnToSplitBy());
  const column = () => columns[select.value];
  const { nodes, refresh } = picker((typed) => filterChoices(column(), typed), ([name, count]) => {
    const box = Object.assign(element("input"), { type: "checkbox" });
    box.checked = state.filters.get(column())?.has(name) ?? false;
    box.onchange = () => toggleFilter(column(), name);
    return element("label", "", box, element("span", "name", name), element("span", "count", number(count)));
  });
  select.onchange = () => {
    nodes[0].value = "";
    refresh();
  };
  showDialog("Filter documents", select, ...nodes, button("primary", () => byId("dialog").close(), "Done"));
}

function showEdits() {
  const json = Object.assign(element("textarea"), { value: editsAsJson(), readOnly: true, ariaLabel: "Edits" });
  const save = () => download("edits.json", "application/json", [editsAsJson()]);
  const kept = areEditsKept
    ? "The edits are kept in this browser only."
    : "This browser cannot keep the edits here, so export them before you leave.";
  showDialog(
    counted(edits.length, "edit"),
    json,
    element("p", "", `${kept} To apply them to the model:`),
    element("code", "", "hlda edit MODEL edits.json -o NEW"),
    button("primary", save, "Download edits.json"),
  );
}
