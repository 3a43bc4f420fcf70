// The list of the selection's documents.

const FIRST_PAGE = 20;
const EXCERPT = 320; // characters
let list = null; // the rows in order, and an item for each one drawn so far

function forgetList() {
  list = null;
}

const ORDERS = {
  typical: (row) => 3 * (state.found?.tier[row] ?? 0) + typicalKey(row),
  doubtful: (row) => (isCoded(row) ? 2 : topicOfRow[row].isOther ? 1.5 : documents.probability[row]),
  rows: (row) => row,
};

function listedRows() {
  if (!list) {
    const [rows, key, keys] = [shownRows(state.chosen), ORDERS[state.order], new Float64Array(allRows.length)];
    for (const row of rows) keys[row] = key(row);
    list = { rows: rows.sort((a, b) => keys[a] - keys[b] || a - b), items: new Map() };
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
  const part = text
    .slice(start, start + EXCERPT)
    .trim()
    .replace(/\s*\n\s*/g, " · ");
  return `${start ? "…" : ""}${part}${start + EXCERPT < text.length ? "…" : ""}`;
}

function notesOn(row) {
  const probability = probabilityOf(row) ?? 1;
  return [
    isCoded(row) && "placed by hand",
    probability < 0.9 && `probability ${probability.toFixed(2)}`,
    isCopy(row) && textOf(row) && `same text as row ${originalOf(row)}`,
  ].filter(Boolean);
}

function openBody(row, redraw) {
  const levels = levelsOf(row);
  const fields = columns
    .filter((column) => valueOf(column, row))
    .map((column) => element("div", "", element("dt", "", column.name), element("dd", "", valueOf(column, row))));
  const flipColours = ({ target }) => {
    const body = target.parentElement;
    state.isColoured = target.ariaPressed !== "true";
    redraw();
    body.querySelector(".colours").focus();
  };
  const canColour = levels.some(([, level]) => level > 0);
  const isColoured = canColour && state.isColoured;
  return [
    setAttributes(element("p", "text", decorated(textOf(row), isColoured ? levels : [])), { dir: "auto" }),
    cutRows.has(row) && hint("The rest is past this page's size budget."),
    isColoured && legend(row),
    canColour && Object.assign(button("colours", flipColours, "Colour words by topic"), { ariaPressed: isColoured }),
    fields.length > 0 && element("dl", "", ...fields),
  ].filter(Boolean);
}

/** The box that ticks a document, and the button that moves it alone. */
function rowControls(row) {
  if (!state.isEditing || !hashOf(row)) return [false, false];
  const box = Object.assign(element("input"), { type: "checkbox", ariaLabel: `Tick row ${row}` });
  box.checked = state.tickedRows.has(row);
  box.onchange = () => {
    state.tickedRows[box.checked ? "add" : "delete"](row);
    drawRowActions();
  };
  return [
    box,
    Object.assign(
      button("link", () => askWhereRowsGo([row]), "Move…"),
      { ariaLabel: `Move row ${row}` },
    ),
  ];
}

function topicLink(topic, changes = {}) {
  const link = button("topic", () => choose(topic, changes), nameOf(topic));
  link.style.setProperty("--colour", topic.colour);
  return link;
}

/** Only its heading closes a document, so that its text can be selected. */
function makeDocument(row) {
  const [body, topic] = [element("div", "body"), topicOfRow[row]];
  const show = (isOpen) => {
    heading.ariaExpanded = isOpen;
    item.classList.toggle("open", isOpen);
    const closed = () => setAttributes(element("p", "text", decorated(excerpt(row))), { dir: "auto" });
    body.replaceChildren(...(isOpen ? openBody(row, () => show(true)) : [closed()]));
  };
  const flip = () => {
    const opens = !item.classList.contains("open");
    show(opens);
    state.row = opens ? row : null;
    writeAddress("replace");
  };
  const notes = notesOn(row).map((note) => element("span", "note", note));
  const heading = button("heading", flip, element("b", "", rowName(row)), ...notes);
  const own = topic !== state.chosen && topicLink(topic, { row });
  const tags = (tagsOfRow.get(row) ?? []).map((tag) => topicLink(tag));
  const [box, move] = rowControls(row);
  const item = element(
    "li",
    "",
    element("div", "top", box, heading, move),
    body,
    own,
    tags.length > 0 && element("span", "also", "also ", ...tags),
  );
  item.dataset.row = row;
  body.onclick = () => item.classList.contains("open") || !getSelection().isCollapsed || flip();
  show(row === state.row);
  return item;
}

/** Draw the first `length` rows, after the one that the address or a search names. */
function extendList(length) {
  const { rows, items } = list;
  const named = !items.size && rows.indexOf(state.row) >= 0 ? [state.row] : [];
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
  const elsewhere = state.found?.isByNumber === false ? state.found.rows.length - listedRows().length : 0;
  byId("elsewhere").hidden = !elsewhere;
  byId("elsewhere").textContent = `${counted(elsewhere, "more document")} in other topics`;
  listedRows();
  extendList(FIRST_PAGE);
  drawRowActions();
}

function drawRowActions() {
  const [nTicked, nListed] = [state.tickedRows.size, listedRows().length];
  byId("row-actions").hidden = !state.isEditing || !canMoveRows || !nListed;
  byId("move-rows").textContent = nTicked ? `Move ${number(nTicked)} ticked…` : `Move all ${number(nListed)} listed…`;
  byId("move-rows").className = nTicked ? "primary" : "control";
}

function describeBudget() {
  const { length, mb, neededMb } = documents.budget;
  const what = length ? `Texts are cut to ${counted(length, "character")}` : "Texts are left out";
  return (
    `${what}, to fit a budget of ${mb} MB. To keep them whole, make the page again with ` +
    `max_text_mb=${neededMb}, or --max-text-mb ${neededMb}.`
  );
}
