// The list of the selection's documents.

const FIRST_PAGE = 20;
const EXCERPT = 320; // characters
let list = null; // the rows in order, and an item for each one drawn so far

function forgetList() {
  list = null;
}

/** The model's typical documents, then the surest; copies and rows with no known word go last. */
function typicalFirst() {
  const typical = state.chosen.members.flatMap(({ id }) => documents.typical[id]);
  const rank = new Map(typical.map((row, i) => [row, i]));
  const key = (row) =>
    rank.get(row) ?? typical.length + 4 * wordless.has(row) + 2 * isCopy(row) + 1 - documents.probability[row];
  return state.found ? (row) => state.found.tier[row] * (typical.length + 8) + key(row) : key;
}

const ORDERS = {
  typical: typicalFirst,
  doubtful: () => (row) => (wordless.has(row) ? 0 : documents.probability[row]),
  rows: () => (row) => row,
};

function listedRows() {
  if (!list) {
    const [rows, key, keys] = [selectedRows(), ORDERS[state.order](), new Float64Array(allRows.length)];
    for (const row of rows) keys[row] = key(row);
    list = { rows: rows.sort((a, b) => keys[a] - keys[b] || a - b), items: new Map(), isNew: true };
  }
  return list.rows;
}

const rowName = (row) => [documents.ids && `id ${documents.ids[row]}`, `row ${row}`].filter(Boolean).join(" · ");

/** The start of a text, or the part that the query found. */
function excerpt(row) {
  const [text, parts] = [textOf(row), state.found?.parts ?? []];
  const places = parts.map((part) => indexOfPart(foldedText(row), part));
  const at = places.find((_, i) => parts[i].words.length) ?? places[0] ?? 0;
  const start = at < 90 ? 0 : at - 40 + text.slice(at - 40, at).search(/\s|^(?!.*\s)/s);
  const part = text.slice(start, start + EXCERPT).trim().replace(/\s*\n\s*/g, " · ");
  return `${start ? "…" : ""}${part}${start + EXCERPT < text.length ? "…" : ""}`;
}

function notesOn(row) {
  const probability = documents.probability[row];
  return [
    topics[documents.leaf[row]].isDropped && "to be placed again",
    wordless.has(row) ? "no known word" : probability < 0.9 && `probability ${probability.toFixed(2)}`,
    isCopy(row) && textOf(row) && `same text as row ${originalOf(row)}`,
  ].filter(Boolean);
}

function openBody(row) {
  const levels = levelsOf(row);
  const fields = columns.filter((column) => valueOf(column, row)).map((column) =>
    element("div", "", element("dt", "", column.name), element("dd", "", valueOf(column, row))));
  return [
    levels.length > 0 && legend(row),
    setAttributes(element("p", "text", decorated(textOf(row), levels)), { dir: "auto" }),
    cutRows.has(row) && element("p", "hint", "The rest is past this page's size budget."),
    fields.length > 0 && element("dl", "", ...fields),
  ].filter(Boolean);
}

/** Only its heading closes a document, so that its text can be selected. */
function makeDocument(row) {
  const [body, topic] = [element("div", "body"), topicFor(documents.leaf[row])];
  const show = (isOpen) => {
    heading.ariaExpanded = isOpen;
    item.classList.toggle("open", isOpen);
    const closed = () => setAttributes(element("p", "text", decorated(excerpt(row))), { dir: "auto" });
    body.replaceChildren(...(isOpen ? openBody(row) : [closed()]));
  };
  const flip = () => {
    const opens = !item.classList.contains("open");
    show(opens);
    state.row = opens ? row : null;
    writeAddress("replace");
  };
  const notes = notesOn(row).map((note) => element("span", "note", note));
  const heading = button("heading", flip, element("b", "", rowName(row)), ...notes);
  const link = button("topic", () => choose(topic, { row }), nameOf(topic));
  link.style.setProperty("--colour", topic.colour);
  const item = element("li", "", heading, body, topic !== state.chosen && topic !== root && link);
  item.dataset.row = row;
  body.onclick = () => item.classList.contains("open") || !getSelection().isCollapsed || flip();
  show(row === state.row);
  return item;
}

/** Draw the first `length` rows, after the one that the address or a search names. */
function extendList(length) {
  const { rows, items } = list;
  const named = list.isNew && rows.indexOf(state.row) >= 0 ? [state.row] : [];
  for (const row of [...named, ...rows.slice(0, length)]) {
    if (!items.has(row)) items.set(row, makeDocument(row));
  }
  reconcile(byId("documents"), [...items.values()]);
  const left = rows.length - items.size;
  byId("more").hidden = !left;
  byId("more").textContent = `Show more (${number(left)} left)`;
}

const showMore = () => list && extendList(list.items.size + Math.max(2 * FIRST_PAGE, list.items.size >> 1));

function drawDocuments() {
  const elsewhere = state.found ? state.found.rows.length - listedRows().length : 0;
  byId("elsewhere").hidden = !elsewhere;
  byId("elsewhere").textContent = `${counted(elsewhere, "more document")} in other topics`;
  if (list?.items.has(state.row) === false && state.row !== null) forgetList();
  listedRows();
  extendList(FIRST_PAGE);
  if (list.isNew) byId("panel").scrollTop = 0;
  list.isNew = false;
}

function describeBudget() {
  const { length, mb, neededMb } = documents.budget;
  const what = length ? `Texts are cut to ${counted(length, "character")}` : "Texts are left out";
  return (
    `${what}, to fit a budget of ${mb} MB. To keep them whole, make the page again with ` +
    `max_text_mb=${neededMb}, or --max-text-mb ${neededMb}.`
  );
}
