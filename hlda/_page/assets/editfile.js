// Reading someone else's edits file, and joining the accepted edits to ours. It needs no page.

const isTopic = (value) => Number.isInteger(value) || typeof value === "string";
const isName = (value) => value === null || (typeof value === "string" && value.trim() !== "");
const isListOf = (isItem) => (value) => Array.isArray(value) && value.length > 0 && value.every(isItem);
const FIELD_CHECKS = {
  topic: isTopic,
  under: isTopic,
  topics: isListOf(isTopic),
  to: isName,
  as: isName,
  into: (value) => Number.isInteger(value) && value > 1,
  texts: isListOf((text) => typeof text === "string"),
  hashes: isListOf((hash) => /^[0-9a-f]{16}$/.test(hash)),
};
// The fields of each operation, in sorted order.
const FORMS = {
  rename: /^to topic$/,
  describe: /^as topic$/,
  move: /^topic under$/,
  merge: /^(as )?topics$/,
  group: /^(as )?topics$/,
  fold: /^topic$/,
  drop: /^topic$/,
  assign: /^((hashes|texts) topic|as (hashes|texts)( under)?)$/,
  split: /^into topic$/,
};

async function hashOfText(text) {
  const bytes = new TextEncoder().encode(text.replace(/[ \t\r\n]/g, ""));
  const digest = new DataView(await crypto.subtle.digest("SHA-256", bytes));
  return digest.getBigUint64(0).toString(16).padStart(16, "0");
}

/** The edit with hashes in place of its texts. */
async function checkedEdit(given, position) {
  const { op, note, ...fields } = given ?? {};
  const names = Object.keys(fields).sort();
  const hasForm = Object.hasOwn(FORMS, op) && FORMS[op].test(names.join(" "));
  const isValid = hasForm && names.every((name) => FIELD_CHECKS[name](fields[name]));
  const isWhole = isValid && (op === "merge" ? new Set(fields.topics).size > 1 : op !== "assign" || fields.as !== null);
  need(isWhole, `Edit ${position + 1} is not in a form that hlda edit takes.`);
  const { texts, ...edit } = given;
  return texts ? { ...edit, hashes: await Promise.all(texts.map(hashOfText)) } : edit;
}

async function readEditsFile(text, model) {
  let content;
  try {
    content = JSON.parse(text);
  } catch {
    throw new EditError("This file is not JSON, so it is no edits file.");
  }
  const { model: fingerprint = model.fingerprint, edits } = Array.isArray(content)
    ? { edits: content }
    : { ...content };
  need(Array.isArray(edits), "This file holds no list of edits.");
  need(fingerprint === model.fingerprint, "These edits were made for another tree.");
  return Promise.all(edits.map(checkedEdit));
}

const editsFile = (model, edits) =>
  `{"model": "${model.fingerprint}",\n "edits": [${edits.map((edit) => JSON.stringify(edit)).join(",\n  ")}]}\n`;

/** The edit with `change` applied to each topic that it names. */
function withTopics(edit, change) {
  const changed = { ...edit };
  for (const name of ["topic", "under"]) if (name in edit && edit[name] !== OTHER) changed[name] = change(edit[name]);
  if (edit.topics) changed.topics = edit.topics.map(change);
  return changed;
}

/**
 * What becomes of each of `theirs` after `ours`: its `sentence`, and either the `edit` to add, the
 * `problem` that stops it, `isShared` if both lists open with it, or nothing if it is not accepted.
 * Each list numbers the topics that it creates for itself, so theirs get new ids here.
 */
function joinEdits(model, ours, theirs, isAccepted) {
  const [alone, together] = [new Draft(model), draftAfter(model, ours)];
  const [joined, ourIds] = [[...ours], new Map()];
  let isShared = true;
  const ourId = (id) => {
    need(id < model.positions.length || ourIds.has(id), "It needs a topic from an edit that is left out.");
    return ourIds.get(id) ?? id;
  };
  return theirs.map((given, position) => {
    const outcome = { sentence: `Edit ${position + 1} (${given.op})` };
    const [theirFirst, ourFirst] = [alone.byId.length, together.byId.length];
    isShared &&= JSON.stringify(given) === JSON.stringify(ours[position]);
    try {
      outcome.sentence = sentenceFor(given, alone);
      const byId = withTopics(given, (topic) => (typeof topic === "string" ? alone.find(topic).id : topic));
      alone.apply(given);
      const created = alone.byId.slice(theirFirst).map(({ id }) => id);
      if (isShared) {
        for (const id of created) ourIds.set(id, id);
        return { ...outcome, isShared };
      }
      if (!isAccepted(position)) return outcome;
      const edit = withTopics(byId, ourId);
      draftAfter(model, [...joined, edit]).close();
      joined.push(edit);
      together.apply(edit);
      // A leaf's own child comes first, and only one of the two trees may have needed it.
      const made = together.byId.slice(ourFirst).map(({ id }) => id);
      while (created.length && made.length) ourIds.set(created.pop(), made.pop());
      return { ...outcome, edit };
    } catch (error) {
      if (!(error instanceof EditError)) throw error;
      return { ...outcome, problem: error.message };
    }
  });
}
