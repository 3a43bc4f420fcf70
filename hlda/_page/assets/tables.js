// Documents and topics as tables for a spreadsheet. A field is a [heading, function] pair.

const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
const NEGATIVE_NUMBER = /^-[0-9]+(\.[0-9]+)?$/;

/** A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
function csvCell(value) {
  if (typeof value === "number") return value;
  const text = FORMULA.test(value) && !NEGATIVE_NUMBER.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function downloadTable(name, fields, items) {
  const headings = new Set();
  for (let [heading] of fields) {
    while (headings.has(heading)) heading += "_";
    headings.add(heading);
  }
  const table = [[...headings], ...items.map((item) => fields.map(([, get]) => get(item) ?? ""))];
  const lines = table.map((cells) => `${cells.map(csvCell).join(",")}\r\n`);
  // Without the byte order mark, Excel does not read the file as UTF-8.
  download(name, "text/csv", ["\ufeff", ...lines]);
}

const idInTables = (topic) => (isReal(topic) ? topic.id : OTHER);

/** One field for each level below the root, with the name that `topicOf` an item has there. */
function levelFields(topicOf) {
  const depth = greatest(subtree(root).map(({ indent }) => indent));
  return Array.from({ length: depth }, (_, i) => [`label_${i + 1}`, (item) => lineage(topicOf(item))[i + 1]?.label]);
}

function downloadRows(name, rows) {
  const fields = [
    documents.ids && ["id", (row) => documents.ids[row]],
    ["row", (row) => row],
    ["topic", (row) => idInTables(topicOfRow[row])],
    ["label", (row) => (topicOfRow[row] === emptyTopic ? "" : topicOfRow[row].label)],
    ["probability", probabilityOf],
    ["status", statusOf],
    ...levelFields((row) => topicOfRow[row]),
    tagsOfRow.size && ["other_tags", (row) => tagsOfRow.get(row)?.map(nameOf).join("; ")],
    ...columns.map((column) => [column.name, (row) => valueOf(column, row)]),
    documents.texts && ["text", textOf],
    cutRows.size && ["text_is_cut", (row) => Number(cutRows.has(row))],
  ];
  downloadTable(name, fields.filter(Boolean), rows);
}

/** With a `column`, each of its groups gets a field of counts. Filters and the search play no part. */
function downloadTopics(name, topics, column = null) {
  const rowsOf = (topic) => subtree(topic).flatMap(({ rows }) => rows);
  const counts = new Map(column && topics.map((topic) => [topic, countByGroup(column, rowsOf(topic))]));
  const groups = column ? countByGroup(column, allRows).flatMap((size, i) => (size ? [i] : [])) : [];
  const shareOf = (topic) => Number((topic.fullSize / root.fullSize || 0).toFixed(4));
  const fields = [
    ["topic", idInTables],
    ["parent", (topic) => topic.parent?.id],
    ["label", nameOf],
    ...levelFields((topic) => topic),
    ["description", (topic) => topic.description],
    ["documents", (topic) => topic.fullSize ?? topic.ownSize],
    ["share", (topic) => (topic === emptyTopic ? null : shareOf(topic))],
    ...groups.map((i) => [`${column.name}: ${column.groups[i]}`, (topic) => counts.get(topic)[i]]),
    ["words", (topic) => leadingWords(topic).join(", ")],
  ];
  downloadTable(name, fields, topics);
}

/** The listed documents or, on a page that has none, the chosen topic's subtree. */
function downloadSelection() {
  const name = `topic-${isReal(state.chosen) ? state.chosen.id : "other"}.csv`;
  if (documents) downloadRows(name, listedRows());
  else downloadTopics(name, subtree(state.chosen).filter(isListed));
}
