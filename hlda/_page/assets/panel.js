// The panel: the chosen topic, and its documents, words or groups.

const PANEL_WORDS = 20;
const LEADING_WORDS = 10;
const TABS = [documents && "documents", "words", columns.length && "groups"].filter(Boolean);

/** A topic's [word, weight] pairs. A merged topic's are its members', weighted by their size. */
function rankedWords({ members }, ranking) {
  if (members.length === 1) return members[0][ranking];
  const [weights, all] = [new Map(), total(members.map(({ nWords }) => nWords)) || 1];
  for (const member of members) {
    for (const [word, weight] of member[ranking]) {
      weights.set(word, (weights.get(word) ?? 0) + (weight * member.nWords) / all);
    }
  }
  return [...weights].sort((a, b) => b[1] - a[1]);
}

function wordRow([word, weight], largest) {
  const track = element("span", "track", element("span", "fill"));
  track.style.setProperty("--value", weight / largest);
  const value = state.ranking === "probability" ? percent(weight) : weight.toFixed(3);
  const text = isSought(words[word]) ? element("mark", "", words[word]) : words[word];
  const name = button("word", () => update({ query: words[word], chosen: state.chosen, tab: null }), text);
  name.title = `Search for ${words[word]}`;
  return element("li", "", name, track, element("span", "count", value));
}

function drawWords() {
  for (const ranking of ["probability", "distinctive"]) {
    byId(`by-${ranking}`).ariaPressed = ranking === state.ranking;
  }
  const ranked = rankedWords(state.chosen, state.ranking);
  const shown = ranked.filter(([word], i) => i < PANEL_WORDS || isSought(words[word]));
  byId("words").replaceChildren(...shown.map((pair) => wordRow(pair, ranked[0][1])));
}

function drawPanel() {
  const topic = state.chosen;
  const ids = topic.members.map(({ id }) => id).join(" + ");
  const dropped = topic === root && topics.some(({ isDropped }) => isDropped);
  document.body.style.setProperty("--colour", topic.colour);
  byId("place").textContent = `Topic ${ids} · level ${topic.indent}`;
  byId("above").replaceChildren(...lineage(topic.parent).map((t) => button("", () => choose(t), nameOf(t))));
  byId("label").textContent = nameOf(topic);
  byId("size").textContent = [
    counted(topic.size, "document"),
    topic.parent && root.size && `${percent(topic.size / root.size)} of ${state.filters.size ? "those filtered" : "all"}`,
    topic.children.length && counted(topic.children.length, "subtopic"),
    dropped && `${number(root.size - total(root.children.map(({ size }) => size)))} to be placed again`,
  ].filter(Boolean).join(" · ");
  byId("merge").disabled = topic === root || !targetsOf("merge", topic).length;
  byId("move").disabled = topic === root || !targetsOf("move", topic).length;
  byId("drop").disabled = !canDrop(topic);

  const tab = state.tab ?? TABS[0];
  const leading = rankedWords(topic, "probability").slice(0, LEADING_WORDS);
  byId("leading").hidden = TABS.length === 1;
  byId("leading").replaceChildren(decorated(leading.map(([word]) => words[word]).join(", ")));
  for (const name of TABS) {
    byId(`tab-${name}`).ariaPressed = name === tab;
    byId(`${name}-pane`).hidden = name !== tab;
  }
  byId("listed").textContent = documents ? sizeText(topic) : "";
  ({ documents: drawDocuments, words: drawWords, groups: drawGroups })[tab]();
}
