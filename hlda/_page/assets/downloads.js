// Taking the work away: tables, pictures, the edits, and the page itself.

const downloadEdits = () => download("edits.json", "application/json", [editsFile(data, edits)]);

/** The file as it came, with the edits. Its stamp parts them from those that a browser has kept. */
function downloadPage() {
  const page = blankPage.cloneNode(true);
  const content = { stamp: `-${Date.now()}`, edits };
  page.querySelector("#saved").textContent = JSON.stringify(content).replaceAll("<", "\\u003c");
  page.querySelector("#data").replaceWith(dataElement.cloneNode(true));
  download(`${document.title}.html`, "text/html", ["<!doctype html>\n", page.outerHTML]);
}

function offer(name, detail, formats) {
  const buttons = Object.entries(formats).map(([format, save]) =>
    setAttributes(button("control", save, format), { "aria-label": `${name} as ${format}` }),
  );
  return element("div", "offer", element("span", "name", name, element("small", "", detail)), ...buttons);
}

function askWhatToDownload() {
  const pictureOf = (name, draw) => ({
    SVG: () => downloadPicture(name, draw(), "svg"),
    PNG: () => downloadPicture(name, draw(), "png"),
  });
  const [select, usable] = [element("select"), columns.filter(({ groups }) => groups.length <= MOST_GROUPS)];
  select.append(...usable.map(({ name }, i) => new Option(name, i, false, usable[i] === columnToSplitBy())));
  select.ariaLabel = "Column";
  const byGroup = () => downloadTopics("topics-by-group.csv", shownTopics(), usable[select.value]);
  const split = columns.length > 0 && (columnToSplitBy().isDates ? "Trend" : "Groups");
  showDialog(
    "Download",
    documents &&
      offer("Every row", `${counted(allRows.length, "row")}, each with its topics`, {
        CSV: () => downloadRows("rows.csv", allRows),
      }),
    offer("Topics", "Names, descriptions, counts and shares", {
      CSV: () => downloadTopics("topics.csv", shownTopics()),
    }),
    usable.length > 0 && offer("Topics by group", select, { CSV: byGroup }),
    offer("Overview", nameOf(zoomed()), pictureOf("overview", overviewPicture)),
    split &&
      offer(
        split,
        `${nameOf(state.chosen)}, by ${columnToSplitBy().name}`,
        pictureOf(split.toLowerCase(), splitPicture),
      ),
    edits.length > 0 &&
      offer("This page", `With its ${counted(edits.length, "edit")}, as one file to send on`, { HTML: downloadPage }),
    edits.length > 0 && offer("The edits", "For hlda edit, or for a colleague to import", { JSON: downloadEdits }),
  );
}

function showExport() {
  const replay = new Draft(data);
  const sentences = edits.map((edit) => {
    const sentence = sentenceFor(edit, replay);
    replay.apply(edit);
    return sentence;
  });
  const json = Object.assign(element("textarea"), {
    value: editsFile(data, edits),
    readOnly: true,
    ariaLabel: "Edits",
  });
  const kept = areEditsKept
    ? "The edits are kept in this browser only."
    : "This browser cannot keep the edits here, so export them before you leave.";
  const needsDocuments = edits.some(({ op }) => op === "split");
  showDialog(
    counted(edits.length, "edit"),
    setAttributes(element("ol", "sentences", ...sentences.map((text) => element("li", "", text))), { tabindex: 0 }),
    element("details", "", element("summary", "", "As JSON"), json),
    element("p", "", `${kept} To apply them to the model:`),
    element("code", "", `hlda edit MODEL edits.json -o NEW${needsDocuments ? " --documents INPUT" : ""}`),
    buttonRow(
      button("control", downloadPage, "Save this page"),
      button("primary", downloadEdits, "Download edits.json"),
    ),
  );
}
