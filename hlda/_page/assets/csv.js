// The selection as a table for a spreadsheet.

const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
const NEGATIVE_NUMBER = /^-[0-9]+(\.[0-9]+)?$/;

/** A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
function csvCell(value) {
  if (typeof value === "number") return value;
  const text = FORMULA.test(value) && !NEGATIVE_NUMBER.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function documentFields() {
  const topicOf = (row) => topicFor(documents.leaf[row]);
  const placed = (get) => (row) => (topics[documents.leaf[row]].isDropped ? "" : get(row));
  const levels = Array.from({ length: greatest(subtree(root).map((t) => t.indent)) }, (_, i) => i + 1);
  return [
    documents.ids && ["id", (row) => documents.ids[row]],
    ["row", (row) => row],
    ["topic", placed((row) => topicOf(row).id)],
    ["label", placed((row) => topicOf(row).label)],
    ["probability", placed((row) => documents.probability[row])],
    ...levels.map((level) => [`label_${level}`, (row) => lineage(topicOf(row))[level]?.label ?? ""]),
    ...columns.map((column) => [column.name, (row) => valueOf(column, row)]),
    documents.texts && ["text", textOf],
    cutRows.size && ["text_is_cut", (row) => Number(cutRows.has(row))],
  ].filter(Boolean);
}

const TOPIC_FIELDS = [
  ["topic", (topic) => topic.id],
  ["parent", (topic) => topic.parent?.id ?? ""],
  ["label", (topic) => topic.label],
  ["documents", (topic) => topic.size],
  ["words", (topic) => rankedWords(topic, "probability").slice(0, 10).map(([w]) => words[w]).join(", ")],
];

/** The listed documents or, on a page that has none, the chosen topic's subtree. */
function downloadCsv() {
  const fields = documents ? documentFields() : TOPIC_FIELDS;
  const items = documents ? listedRows() : subtree(state.chosen).filter(isListed);
  const names = new Set();
  for (let [name] of fields) {
    while (names.has(name)) name += "_";
    names.add(name);
  }
  const table = [[...names], ...items.map((item) => fields.map(([, get]) => get(item)))];
  const lines = table.map((cells) => `${cells.map(csvCell).join(",")}\r\n`);
  // Without the byte order mark, Excel does not read the file as UTF-8.
  download(`topic-${state.chosen.id}.csv`, "text/csv", ["\ufeff", ...lines]);
}
