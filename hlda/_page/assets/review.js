// Decisions to make: likely duplicates and weak topics, and the edits of an imported file.

const LEAST_COSINE = 0.4; // of likely duplicates
const MOST_PAIRS = 20;
const WEAKEST_SHARE = 0.1; // of the leaves
const N_QUOTES = 3;
const reviewed = new Set(); // the questions that were answered by leaving things as they are

function reviewQuestions() {
  const leaves = subtree(root).filter((topic) => isReal(topic) && !topic.other && topic !== root);
  const measured = leaves.filter((leaf) => !leaf.custom && profileOf(leaf).cohesion !== null);
  const weakest = measured
    .sort((a, b) => a.profile.cohesion - b.profile.cohesion)
    .slice(0, Math.ceil(WEAKEST_SHARE * leaves.length));
  const pairs = similarPairs(leaves, LEAST_COSINE).slice(0, MOST_PAIRS);
  const hostFirst = (a, b) => !a.custom - !b.custom || b.fullSize - a.fullSize;
  const questions = [...pairs.map(({ topics }) => topics.sort(hostFirst)), ...weakest.map((leaf) => [leaf])];
  return questions.filter((topics) => !reviewed.has(keyOf(topics)) && (topics.length > 1 || canAct("drop", topics)));
}

const keyOf = (topics) => String(topics.map(({ id }) => id).sort());

/** A pair is judged by its typical texts. A weak topic is judged by a spread of them. */
function evidence(topic, isSpread) {
  const rows = topic.rows.filter((row) => textOf(row) && !isCopy(row)).sort((a, b) => typicalKey(a) - typicalKey(b));
  const step = isSpread ? Math.max(1, Math.floor(rows.length / (N_QUOTES + 2))) : 1;
  const quotes = rows.filter((_, i) => i % step === 0).slice(0, N_QUOTES + 2 * isSpread);
  const card = element(
    "section",
    "card",
    element("h3", "", nameOf(topic)),
    hint([pathOf(topic.parent), counted(topic.fullSize, "document")].filter(Boolean).join(" · ")),
    element("p", "", leadingWords(topic).join(", ")),
    ...quotes.map((row) =>
      setAttributes(element("blockquote", "", element("span", "", textOf(row).slice(0, EXCERPT))), { dir: "auto" }),
    ),
  );
  card.style.setProperty("--colour", topic.colour);
  return setAttributes(card, { "data-topic": topic.id });
}

function review() {
  const questions = reviewQuestions();
  if (!questions.length)
    return showDialog(
      "Review",
      element("p", "", "Nothing more stands out."),
      buttonRow(button("primary", closeDialog, "Done")),
    );
  const [topics] = questions;
  const [first, second] = topics;
  const answer = (className, action, text) => {
    const act = () => {
      reviewed.add(keyOf(topics));
      action();
      review();
    };
    return button(className, act, text);
  };
  const keep = answer("control", () => {}, second ? "Keep both" : "Keep");
  const change = second
    ? answer("primary", () => mergeTopics([second], first), "Merge into the first")
    : answer("primary", () => dropTopics(topics, () => null), "Drop into Other");
  showDialog(
    second ? "Are these one topic?" : "Is this a topic?",
    hint(
      `${second ? "They use much the same words." : "Beyond one word, its documents have little in common."} ${counted(questions.length, "question")} left.`,
    ),
    setAttributes(element("div", "cards", ...topics.map((topic) => evidence(topic, !second))), { tabindex: 0 }),
    buttonRow(
      keep,
      closing("control", () => choose(second ?? first, { query: "" }), "Look closer"),
      change,
    ),
  );
}

/** Each edit of a file has a box to accept it. One that cannot be made, given the others, says why. */
function reviewFile(name, theirs) {
  const boxes = theirs.map(() => Object.assign(element("input"), { type: "checkbox", checked: true }));
  const lines = boxes.map((box) => element("label", "", box, element("span", "name")));
  let accepted = [];
  const apply = closing("primary", () => addEdits(accepted, `Made ${counted(accepted.length, "edit")} of ${name}.`));
  const refresh = () => {
    const outcomes = joinEdits(data, edits, theirs, (i) => boxes[i].checked);
    outcomes.forEach(({ sentence, problem, isShared }, i) => {
      boxes[i].disabled = Boolean(isShared);
      lines[i].classList.toggle("stopped", Boolean(problem));
      lines[i].lastChild.replaceChildren(
        sentence,
        element("small", "", problem ?? (isShared ? "Already made." : String(theirs[i].note ?? ""))),
      );
    });
    accepted = outcomes.flatMap(({ edit }) => edit ?? []);
    Object.assign(apply, { textContent: `Accept ${counted(accepted.length, "edit")}`, disabled: !accepted.length });
  };
  const setAll = (checked) => () => {
    for (const box of boxes) box.checked = checked;
    refresh();
  };
  const list = Object.assign(element("div", "choices", ...lines), { onchange: refresh });
  refresh();
  showDialog(
    `${counted(theirs.length, "edit")} in ${name}`,
    hint("Untick those that you reject."),
    list,
    buttonRow(button("control", setAll(true), "Tick all"), button("control", setAll(false), "Tick none"), apply),
  );
}

async function importFile(file) {
  try {
    reviewFile(file.name, await readEditsFile(await file.text(), data));
  } catch (error) {
    if (!(error instanceof EditError)) throw error;
    showDialog(`${file.name} cannot be imported`, element("p", "", error.message));
  }
}
