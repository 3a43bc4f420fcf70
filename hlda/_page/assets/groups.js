// The selection's trend or split: its share of each group of one column.

const MOST_BARS = 50;
const MOST_GROUPS = 1000; // a column with more is an id or a text, which is not compared or tabled
const THIN_SHARE = 0.2; // a group is thin below this share of the usual document's group

/** Wilson's 95% interval for a share. */
function interval(count, size) {
  const z2 = 1.96 ** 2;
  const half = Math.sqrt(z2 * ((count * (size - count)) / size + z2 / 4));
  return [-half, half].map((side) => (count + z2 / 2 + side) / (size + z2));
}

function roundedUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].find((multiple) => multiple * unit >= value - 1e-9);
}

/** Dates if there are any; else a column that has a few values, which is rarely an id. */
function columnToSplitBy() {
  const isFew = ({ groups }) => groups.length > 1 && groups.length <= MOST_BARS;
  return state.by ?? columns.find((c) => c.isDates) ?? columns.find(isFew) ?? columns[0];
}

/**
 * The selection by one column: its `groups` to list, its `periods`, the `highest` value on the
 * scale, and how far along it each value will `reach`. The filter on the column itself is left
 * out, so that its other groups stay in view. Empty rows are in no share.
 */
function currentSplit() {
  const column = columnToSplitBy();
  const isEmpty = state.chosen === emptyTopic;
  const isShare = !isEmpty && (state.chosen !== root || state.found?.isByNumber === false);
  const rows = rowsIn(isEmpty ? emptyTopic : root, filteredRows(filtersWithout(column)));
  const [sizes, counts] = [rows, rowsIn(state.chosen, state.found?.among(rows) ?? rows)].map((each) =>
    countByGroup(column, each),
  );
  const usualSize = total(sizes.map((size) => size ** 2)) / total(sizes);
  const all = column.groups.map((name, i) => {
    const [count, size] = [counts[i], sizes[i]];
    const [low, high] = size ? interval(count, size) : [0, 0];
    const figure = isShare ? `${number(count)} of ${number(size)}` : number(count);
    const isThin = isShare && size > 0 && size < THIN_SHARE * usualSize && high - low > low;
    return { name, count, size, low, high, figure, isThin, value: isShare ? count / size || 0 : count };
  });
  const present = all.filter(({ size }) => size);
  const groups = column.isOrdered
    ? present
    : present.sort((a, b) => b.count - a.count || b.size - a.size).slice(0, MOST_BARS);
  // A thin group's share is mostly chance, so it runs off the scale and does not flatten the others.
  const topOf = (some) => greatest(some.map(({ value, high }) => (isShare ? Math.min(high, 2 * value) : value)));
  const highest = roundedUp(topOf(groups.filter(({ isThin }) => !isThin)) || topOf(groups) || 1);
  const reach = (value) => Math.min(1, value / highest);
  return {
    column,
    isShare,
    groups,
    nGroups: present.length,
    periods: column.isDates ? all.slice(0, -1) : [],
    highest,
    reach,
  };
}

function drawGroups() {
  const { column, isShare, groups, nGroups, periods, highest, reach } = currentSplit();
  const bar = (group) => {
    const track = element(
      "span",
      group.isThin ? "track thin" : "track",
      element("span", "fill"),
      isShare && element("span", "interval"),
    );
    for (const name of ["value", "low", "high"]) track.style.setProperty(`--${name}`, reach(group[name]));
    return track;
  };
  const control = (group, ...content) => {
    const node = button("", () => toggleFilter(column, group.name), ...content);
    node.title = `${group.name}: ${group.figure}`;
    node.ariaPressed = state.filters.get(column)?.has(group.name) ?? false;
    return node;
  };

  const focused = [...byId("bars").children].indexOf(document.activeElement);
  byId("bars").replaceChildren(
    ...groups.map((group) =>
      control(
        group,
        element("span", "name", group.name),
        bar(group),
        element("span", "share", isShare ? percent(group.value) : ""),
        element("span", "count", group.figure),
      ),
    ),
  );
  byId("bars").children[focused]?.focus();

  byId("trend").hidden = periods.length < 2;
  byId("periods").replaceChildren(
    ...periods.flatMap((group, i) => [
      ...(column.breaks.includes(i) ? [setAttributes(element("span", "break"), { title: "No documents" })] : []),
      Object.assign(control(group, bar(group)), { tabIndex: -1 }),
    ]),
  );
  byId("top").textContent = isShare ? percent(highest) : number(highest);
  byId("ends").replaceChildren(...[periods[0], periods.at(-1)].map((end) => element("span", "", end?.name ?? "")));
  drawFindings(column);
  byId("by").value = columns.indexOf(column);
  byId("split-meaning").textContent = [
    isShare ? "The share of each group's documents that is here, with its 95% interval." : "Documents in each group.",
    groups.some(({ isThin }) => isThin) && "Pale bars rest on few documents, and may run off the scale.",
    groups.length < nGroups && `These are the largest ${groups.length} of ${number(nGroups)}.`,
    "Choose a group to filter by it.",
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * The findings about the chosen topic's subtopics, or about a leaf itself. As in `hlda trends`, all
 * the topics of that level are compared, a leaf above it stands for itself, and Other is one topic.
 */
function currentFindings(column) {
  const { chosen } = state;
  const level = chosen.indent + (chosen.other ? 1 : 0);
  const atLevel = (topic) => lineage(topic)[level] ?? topic;
  const topics = [
    ...subtree(root).filter((t) => isReal(t) && atLevel(t) === t && (t.indent === level || !t.other)),
    root.other,
  ];
  const rows = rowsIn(root, filteredRows(filtersWithout(column)));
  const rowsOf = new Map(topics.map((topic) => [topic, []]));
  for (const row of rows) {
    const its = new Set(
      countedTopics(row)
        .map(atLevel)
        .filter((topic) => isReal(topic) && rowsOf.has(topic)),
    );
    for (const topic of its.size ? its : [root.other]) rowsOf.get(topic).push(row);
  }
  const sizes = countByGroup(column, rows);
  const known = [...sizes.keys()].filter((i) => sizes[i] && column.groups[i] !== column.none);
  const inKnown = (counts) => known.map((i) => counts[i]);
  const counts = topics.map((topic) => inKnown(countByGroup(column, rowsOf.get(topic))));
  return findingsIn(counts, inKnown(sizes), column.isDates)
    .map((finding) => ({ topic: topics[finding.position], claim: claimOf(finding, inKnown(column.groups)) }))
    .filter(({ topic }) => lineage(topic).includes(chosen));
}

function drawFindings(column) {
  const isAsked = state.chosen !== emptyTopic && !state.found && column.groups.length <= MOST_GROUPS;
  byId("findings").hidden = !isAsked;
  const items = (isAsked ? currentFindings(column) : []).map(({ topic, claim }) =>
    element("li", "", topicLink(topic), " ", claim),
  );
  byId("findings").lastElementChild.replaceChildren(...items);
}
