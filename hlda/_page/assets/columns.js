// The kept columns, and the filters on them.

const EMPTY = "(empty)";

for (const column of columns) {
  column.isOrdered = "groups" in column;
  column.isDates = "breaks" in column;
  const none = column.isDates ? "(no date)" : EMPTY;
  column.groups = column.isOrdered ? [...column.groups, none] : column.values.map((v) => v || none);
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

function drawFilters() {
  const chips = [...state.filters].map(([column, names]) => {
    const text = `${column.name}: ${[...names].join(", ")}`;
    const chip = button("chip", () => update({ filters: filtersWithout(column) }), element("span", "", text));
    return setAttributes(chip, { title: text, "aria-label": `Remove the filter ${text}` });
  });
  byId("filters").replaceChildren(...chips);
}
