// The list of edits: adding to it, undoing, and keeping it in the browser.
// The tree is always built again from the fitted one, so an earlier list is all that undo needs.

const STORAGE_KEY = `hlda-edits-${data.key}${saved.stamp ?? ""}`;
let edits = [];
let [earlierLists, laterLists] = [[], []];
let areEditsKept = true;

function storedEdits() {
  try {
    return JSON.parse(localStorage.getItem(STORAGE_KEY));
  } catch {
    return null;
  }
}

/** `pick` gives the topic to choose in the new tree. By default the choice stays as near as it can. */
function showEdits(list, pick = () => null) {
  const place = lineage(state.chosen);
  buildTopics((edits = list));
  recount();
  forgetList();
  const chosen = pick() ?? place.map(({ id }) => topicFor(id)).findLast((topic) => topic !== root) ?? root;
  update({ chosen, ticked: new Set(), tickedRows: new Set() }, "replace");
}

function keepEdits(list, pick) {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(list));
  } catch {
    areEditsKept = false; // a notebook's frame has no storage
  }
  showEdits(list, pick);
}

/** Make `list` the edits, as one step to undo. If the tree cannot take it, say why instead. */
function changeEdits(list, message, pick) {
  try {
    draftAfter(data, list).close();
  } catch (error) {
    if (!(error instanceof EditError)) throw error;
    return announce(error.message);
  }
  [earlierLists, laterLists] = [[...earlierLists, edits], []];
  state.isEditing = true;
  keepEdits(list, pick);
  announce(message);
  if (document.activeElement === document.body) state.chosen.listItem?.focus({ preventScroll: true });
}

const canUndo = () => earlierLists.length > 0 || edits.length > 0;

function undo() {
  if (!canUndo()) return;
  laterLists.push(edits);
  keepEdits(earlierLists.pop() ?? edits.slice(0, -1)); // after a reload, one edit at a time
  announce("Undone.");
}

function redo() {
  if (!laterLists.length) return;
  earlierLists.push(edits);
  keepEdits(laterLists.pop());
  announce("Redone.");
}

// Another tab's edits, which the next edit here would otherwise overwrite.
window.onstorage = ({ key }) => {
  if (key !== STORAGE_KEY) return;
  [earlierLists, laterLists] = [[], []];
  showEdits(storedEdits() ?? []);
};
