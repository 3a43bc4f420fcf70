// The selection in the address, so that links, reloading and Back all work.

const hasAddress = location.protocol !== "about:"; // a notebook's frame shares the notebook's history
const FILTER_PREFIX = "where.";
const columnNamed = (name) => columns.find((column) => column.name === name) ?? null;

/** A phone's view is in the history alone, so that a link opens on the topic or document that it names. */
function viewInHistory() {
  return window.history.state?.view ?? (/[#&](?:topic|row)=/.test(location.hash) ? "panel" : "overview");
}

function writeAddress(history) {
  const entries = [
    ["topic", state.chosen.id || null],
    ["q", state.query || null],
    ...[...state.filters].flatMap(([{ name }, names]) => [...names].map((n) => [FILTER_PREFIX + name, n])),
    ["tab", state.tab],
    ["by", state.by?.name ?? null],
    ["row", state.row],
  ];
  const hash = String(new URLSearchParams(entries.filter(([, value]) => value !== null)));
  if (!hasAddress || (hash === location.hash.slice(1) && state.view === viewInHistory())) return;
  try {
    window.history[`${history}State`]({ view: state.view }, "", `#${hash}`);
  } catch {
    // Browsers refuse after very many changes in a few seconds. The next one catches up.
  }
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const oneOf = (name, allowed) => allowed.find((value) => value === given.get(name)) ?? null;
  const filters = columns.map((column) => [column, new Set(given.getAll(FILTER_PREFIX + column.name))]);
  const whole = (name) => (/^-?\d+$/.test(given.get(name)) ? Number(given.get(name)) : null);
  return {
    chosen: topicFor(whole("topic") ?? given.get("topic")),
    query: given.get("q") ?? "",
    filters: new Map(filters.filter(([, names]) => names.size)),
    tab: oneOf("tab", TABS),
    by: columnNamed(given.get("by")),
    row: allRows[whole("row")] ?? null,
    view: hasAddress ? viewInHistory() : "overview",
  };
}
