// The kept columns, and the filters on them.

const EMPTY = "(empty)";

for (const column of columns) {
  column.isOrdered = "groups" in column;
  column.isDates = "breaks" in column;
  column.none = column.isDates ? "(no date)" : EMPTY;
  column.groups = column.isOrdered ? [...column.groups, column.none] : column.values.map((v) => v || column.none);
  const last = column.groups.length - 1;
  column.groupOf = column.values.map((_, i) => (column.isOrdered ? column.groupOf[i] : i));
  column.groupOf = column.groupOf.map((group) => (group < 0 ? last : group));
}

function filteredRows(filters) {
  let rows = allRows;
  for (const [{ values, codes, groups, groupOf }, names] of filters) {
    const passes = values.map((value, i) => names.has(value) || names.has(groups[groupOf[i]]));
    rows = rows.filter((row) => passes[codes[row]]);
  }
  return rows;
}

function filtersWithout(column) {
  return new Map([...state.filters].filter(([other]) => other !== column));
}

function toggleFilter(column, name) {
  const names = new Set(state.filters.get(column));
  if (!names.delete(name)) names.add(name);
  const filters = filtersWithout(column);
  update({ filters: names.size ? filters.set(column, names) : filters });
}

function countByGroup({ groups, groupOf, codes }, rows) {
  const counts = groups.map(() => 0);
  for (const row of rows) counts[groupOf[codes[row]]]++;
  return counts;
}

function fillWithColumns(select) {
  select.replaceChildren(...columns.map(({ name }, i) => new Option(name, i)));
}

const filterTexts = () => [...state.filters].map(([{ name }, names]) => `${name}: ${[...names].join(", ")}`);

function drawFilters() {
  const chips = [...state.filters.keys()].map((column, i) => {
    const text = filterTexts()[i];
    const chip = button("chip", () => update({ filters: filtersWithout(column) }), element("span", "", text));
    return setAttributes(chip, { title: text, "aria-label": `Remove the filter ${text}` });
  });
  byId("filters").replaceChildren(...chips);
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
  const { nodes, refresh } = picker(
    (typed) => filterChoices(column(), typed),
    ([name, count]) => {
      const box = Object.assign(element("input"), { type: "checkbox" });
      box.checked = state.filters.get(column())?.has(name) ?? false;
      box.onchange = () => toggleFilter(column(), name);
      return element("label", "", box, element("span", "name", name), element("span", "count", number(count)));
    },
  );
  select.onchange = () => {
    nodes[0].value = "";
    refresh();
  };
  showDialog("Filter documents", select, ...nodes, buttonRow(button("primary", closeDialog, "Done")));
}
