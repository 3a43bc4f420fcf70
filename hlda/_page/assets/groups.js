// The selection's trend or split: its share of each group of one column.

const MOST_BARS = 50;

/** Wilson's 95% interval for a share. */
function interval(count, size) {
  const z2 = 1.96 ** 2;
  const half = Math.sqrt(z2 * ((count * (size - count)) / size + z2 / 4));
  return [-half, half].map((side) => (count + z2 / 2 + side) / (size + z2));
}

/** Dates if there are any; else a column that has a few values, which is rarely an id. */
function columnToSplitBy() {
  const isFew = ({ groups }) => groups.length > 1 && groups.length <= MOST_BARS;
  return state.by ?? columns.find((c) => c.isDates) ?? columns.find(isFew) ?? columns[0];
}

/** The filter on the column itself is left out, so that its other groups stay in view. */
function splitBy(column) {
  const rows = filteredRows(filtersWithout(column));
  const phrase = phraseOf(state.query);
  const found = state.found ? rowsWith(phrase, state.found.parts, rows).flat() : rows;
  const [sizes, counts] = [rows, rowsIn(state.chosen, found)].map((each) => countByGroup(column, each));
  return column.groups.map((name, i) => ({ name, count: counts[i], size: sizes[i] }));
}

/** `value` places the bar's end between 0 and 1. */
function bar(group, value, isShare) {
  const track = element("span", "track", element("span", "fill"));
  track.style.setProperty("--value", value(isShare ? group.count / group.size || 0 : group.count));
  if (isShare && group.size) {
    const [low, high] = interval(group.count, group.size).map(value);
    track.append(element("span", "interval"));
    track.style.setProperty("--low", low);
    track.style.setProperty("--high", high);
  }
  return track;
}

function drawGroups() {
  const column = columnToSplitBy();
  const isShare = state.chosen !== root || state.found !== null;
  const all = splitBy(column);
  const bySize = (a, b) => b.count - a.count || b.size - a.size;
  const present = all.filter(({ size }) => size);
  const groups = column.isOrdered ? present : present.sort(bySize).slice(0, MOST_BARS);
  const heightOf = ({ count, size }) => (isShare ? count / size : count);
  const highest = greatest(groups.map(heightOf)) || 1;
  // The wide interval of a tiny group runs off the scale, so as not to flatten the bars.
  const widest = greatest(groups.map(({ count, size }) => interval(count, size)[1]));
  const top = isShare ? Math.min(widest, 2.5 * highest) || 1 : highest;
  const value = (height) => Math.min(1, height / top);
  const figure = ({ count, size }) => (isShare ? `${number(count)} of ${number(size)}` : number(count));
  const control = (group, ...content) => {
    const node = button("", () => toggleFilter(column, group.name), ...content);
    node.title = `${group.name}: ${figure(group)}`;
    node.ariaPressed = state.filters.get(column)?.has(group.name) ?? false;
    return node;
  };

  const focused = [...byId("split").children].indexOf(document.activeElement);
  byId("split").replaceChildren(...groups.map((group) => control(
    group,
    element("span", "name", group.name),
    bar(group, value, isShare),
    element("span", "share", isShare ? percent(heightOf(group)) : ""),
    element("span", "count", figure(group)),
  )));
  byId("split").children[focused]?.focus();

  const periods = column.isDates ? all.slice(0, -1) : [];
  byId("trend").hidden = periods.length < 2;
  byId("periods").replaceChildren(...periods.flatMap((group, i) => [
    ...(column.breaks.includes(i) ? [setAttributes(element("span", "break"), { title: "No documents" })] : []),
    Object.assign(control(group, bar(group, value, isShare)), { tabIndex: -1 }),
  ]));
  byId("top").textContent = isShare ? percent(top) : number(top);
  byId("ends").replaceChildren(...[periods[0], periods.at(-1)].map((end) => element("span", "", end?.name ?? "")));
  byId("by").value = columns.indexOf(column);
  byId("split-meaning").textContent = [
    isShare ? "The share of each group's documents that is here, with its 95% interval." : "Documents in each group.",
    groups.length < present.length ? `These are the largest ${groups.length} of ${number(present.length)}.` : "",
    "Choose a group to filter by it.",
  ].join(" ");
}
