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
function showEdits(newEdits, pick = () => null) {
  const [place, nDrawn, { scrollTop }] = [lineage(state.chosen), list?.items.size, byId("panel")];
  buildTopics((edits = newEdits));
  recount();
  forgetList();
  const chosen = pick() ?? place.map(({ id }) => topicFor(id)).findLast((topic) => topic !== root) ?? root;
  update({ chosen, ticked: new Set(), tickedRows: new Set() }, "replace");
  if (!list || chosen !== place.at(-1)) return;
  extendList(nDrawn); // someone who moves rows one by one keeps their place
  byId("panel").scrollTop = scrollTop;
}

function keepEdits(newEdits, pick) {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(newEdits));
  } catch {
    areEditsKept = false; // a notebook's frame has no storage
  }
  showEdits(newEdits, pick);
}

/** Make `newEdits` the edits, as one step to undo. If the tree cannot take it, say why instead. */
function changeEdits(newEdits, message, pick) {
  try {
    draftAfter(data, newEdits).close();
  } catch (error) {
    if (!(error instanceof EditError)) throw error;
    return announce(error.message);
  }
  [earlierLists, laterLists] = [[...earlierLists, edits], []];
  state.isEditing = true;
  keepEdits(newEdits, pick);
  announce(message);
  // The keys go on from the topic that is now chosen, unless the focus is on some other control.
  const focused = document.activeElement;
  if (focused.matches("body, .row") || !focused.checkVisibility())
    state.chosen.listItem?.focus({ preventScroll: true });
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
