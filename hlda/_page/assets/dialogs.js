// The one dialog and the line of news, and the forms that several dialogs share.

const MOST_CHOICES = 200;
const NEWS_SECONDS = 7;
let newsTimer = null;

/** Say what has just happened, or why it could not. */
function announce(message) {
  byId("news").textContent = message;
  clearTimeout(newsTimer);
  newsTimer = setTimeout(() => byId("news").replaceChildren(), 1000 * NEWS_SECONDS);
}

function showDialog(title, ...content) {
  byId("dialog-title").textContent = title;
  byId("dialog-body").replaceChildren(...content.filter(Boolean));
  if (!byId("dialog").open) byId("dialog").showModal();
  byId("dialog-body").querySelector("input, textarea:not([readonly]), button")?.focus();
}

const closeDialog = () => byId("dialog").close();
const hint = (text) => element("p", "hint", text);
const buttonRow = (...buttons) => element("div", "buttons", ...buttons);

/** A button that closes the dialog and then acts. */
function closing(className, action, ...content) {
  const act = () => {
    closeDialog();
    action();
  };
  return button(className, act, ...content);
}

/** `done` gets the text, or null if it is blank. `input` holds properties of the box. */
function askForText({ title, verb, note, ...input }, done) {
  const box = Object.assign(element("input"), input);
  const save = closing("primary", () => done(box.value.trim().toWellFormed() || null), verb);
  box.onkeydown = (event) => onKey(event, { Enter: () => save.click() });
  showDialog(title, box, note && hint(note), buttonRow(save));
  box.select();
}

/** A list with a box that narrows it. `choices` gives the items for what is typed there. */
function picker(choices, makeItem, placeholder = "Find") {
  const input = Object.assign(element("input"), { type: "search", placeholder, ariaLabel: placeholder });
  const [items, note] = [element("div", "choices"), hint("")];
  const refresh = () => {
    const found = choices(phraseOf(input.value), input.value.trim().toWellFormed());
    items.replaceChildren(...found.slice(0, MOST_CHOICES).map(makeItem));
    const left = found.length - MOST_CHOICES;
    note.textContent = left > 0 ? `Type to find among ${number(left)} more.` : found.length ? "" : "None";
  };
  const focus = (item) => (item?.control ?? item)?.focus();
  input.oninput = refresh;
  input.onkeydown = (event) =>
    onKey(event, { Enter: () => input.value && items.firstChild?.click(), ArrowDown: () => focus(items.firstChild) });
  items.onkeydown = (event) => {
    const item = event.target.closest(".choices > *");
    onKey(event, { ArrowDown: () => focus(item?.nextSibling), ArrowUp: () => focus(item?.previousSibling ?? input) });
  };
  refresh();
  return { nodes: [input, items, note], refresh };
}

/** One line of a picker. */
function choice(action, { name, where = "", size = null, colour, id = null }) {
  const count = size !== null && element("span", "count", number(size));
  const item = closing("", action, element("span", "name", name, element("small", "", where)), count);
  item.style.setProperty("--colour", colour);
  return id === null ? item : setAttributes(item, { "data-topic": id });
}

/** A picker of topics. `more` gives further lines for the text that is typed. */
function topicPicker(topics, done, more = () => [], placeholder = undefined) {
  const choices = (typed, text) => {
    const fits = (topic) => fold(nameOf(topic)).includes(typed) || String(topic.id) === typed;
    return [...topics.filter(fits), ...more(text)];
  };
  const makeItem = (topic) => {
    if (topic instanceof Element) return topic;
    const { id, colour = ROOT_COLOUR, fullSize: size = 0 } = topic;
    return choice(() => done(topic), { name: nameOf(topic), where: pathOf(topic.parent), size, colour, id });
  };
  return picker(choices, makeItem, placeholder).nodes;
}
