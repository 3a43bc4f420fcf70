// The panel: the chosen topic, and its documents, words or groups.

const PANEL_WORDS = 20;
const LEADING_WORDS = 10;
const TABS = [documents && "documents", "words", columns.length && "groups"].filter(Boolean);

/** A topic's [word, weight] pairs. Those of one that edits made are its parts', weighted by their size. */
function rankedWords(topic, ranking) {
  const members = topic.members.length ? topic.members : subtree(topic).flatMap((below) => below.members);
  if (members.length === 1) return members[0][ranking];
  const [weights, all] = [new Map(), total(members.map(({ nWords }) => nWords)) || 1];
  for (const member of members) {
    for (const [word, weight] of member[ranking]) {
      weights.set(word, (weights.get(word) ?? 0) + (weight * member.nWords) / all);
    }
  }
  return [...weights].sort((a, b) => b[1] - a[1]);
}

/** Other and a new leaf have no words in the model, so they go by their documents' phrases. */
function phrasesOf(topic) {
  if (topic.members.length || topic.other || topic === emptyTopic || !documents?.texts) return null;
  if (topic.phrases?.rows !== topic.rows)
    topic.phrases = { rows: topic.rows, pairs: commonPhrases(topic.rows, PANEL_WORDS) };
  return topic.phrases.pairs;
}

const spelledOut = (topic, ranking) =>
  phrasesOf(topic) ?? rankedWords(topic, ranking).map(([word, weight]) => [words[word], weight]);
const leadingWords = (topic) =>
  spelledOut(topic, "probability")
    .slice(0, LEADING_WORDS)
    .map(([word]) => word);

function drawWords() {
  const arePhrases = phrasesOf(state.chosen) !== null;
  const ranked = spelledOut(state.chosen, state.ranking);
  const format = arePhrases ? number : state.ranking === "probability" ? percent : (weight) => weight.toFixed(3);
  for (const ranking of ["probability", "distinctive"]) {
    Object.assign(byId(`by-${ranking}`), { ariaPressed: ranking === state.ranking, hidden: arePhrases });
  }
  byId("phrases-meaning").hidden = !arePhrases;
  byId("words").replaceChildren(
    ...ranked
      .filter(([word], i) => i < PANEL_WORDS || isSought(word))
      .map(([word, weight]) => {
        const track = element("span", "track", element("span", "fill"));
        track.style.setProperty("--value", weight / ranked[0][1]);
        const search = () => update({ query: word, chosen: state.chosen, tab: null });
        const name = button("word", search, isSought(word) ? element("mark", "", word) : word);
        name.title = `Search for ${word}`;
        return element("li", "", name, track, element("span", "count", format(weight)));
      }),
  );
}

/** The line above a topic's name, and the one below it. */
function introduce(topic) {
  if (topic === emptyTopic) return ["In no topic", "Blank rows and non-answers. They are in no count and no share."];
  if (!topic.isOther) return [`Topic ${topic.id} · level ${topic.indent}`, topic.description];
  if (topic.parent === root) return ["In no topic", "Documents that no topic describes."];
  return [
    `In topic ${topic.parent.id}`,
    `Documents of “${nameOf(topic.parent)}” that none of its subtopics describes.`,
  ];
}

function drawPanel() {
  const topic = state.chosen;
  const [place, description] = introduce(topic);
  document.body.style.setProperty("--colour", topic.colour);
  byId("place").textContent = place;
  byId("above").replaceChildren(...lineage(topic.parent).map((t) => button("", () => choose(t), nameOf(t))));
  byId("label").textContent = nameOf(topic);
  byId("description").textContent = description ?? "";
  byId("waiting").textContent = topic.split ? `A split into ${topic.split.into} is waiting for hlda edit.` : "";
  byId("size").textContent = [
    counted(topic.size, topic === emptyTopic ? "row" : "document"),
    topic.parent &&
      root.size &&
      `${percent(topic.size / root.size)} of ${state.filters.size ? "those filtered" : "all"}`,
    topic.other && counted(subtopics(topic).length, "subtopic"),
  ]
    .filter(Boolean)
    .join(" · ");

  const tab = state.tab ?? TABS[0];
  byId("leading").hidden = TABS.length === 1;
  byId("leading").replaceChildren(decorated(leadingWords(topic).join(", ")));
  for (const name of TABS) {
    byId(`tab-${name}`).ariaPressed = name === tab;
    byId(`${name}-pane`).hidden = name !== tab;
  }
  byId("listed").textContent = documents ? sizeText(topic) : "";
  ({ documents: drawDocuments, words: drawWords, groups: drawGroups })[tab]();
}
