// What a list of edits does to a tree: the twin of `hlda/_edit/draft.py`. It needs no page.

const OTHER = -1;
const MOST_LEVELS = 32;
const NAMES_IN_A_GROUP = 3;

class EditError extends Error {}

const lineage = (topic) => (topic ? [...lineage(topic.parent), topic] : []);
const subtree = (topic) => [topic, ...topic.children.flatMap(subtree)];
const shownName = (topic) => topic.custom ?? topic.automatic;

function need(condition, message) {
  if (!condition) throw new EditError(message);
}

/**
 * Rows hang on topics in bundles, which move whole: a leaf's are its rows, and a branch's are its
 * Other. Each fitted topic begins with one bundle, numbered by its position, and each `assign`
 * makes another.
 */
class Draft {
  constructor({ topics, positions }) {
    const made = topics.map(({ id, automatic, custom, description }, position) => {
      const fields = { members: [topics[position]], bundles: [position] };
      return this.#make({ id, automatic, custom, description, ...fields });
    });
    for (const [position, { parent }] of topics.entries()) this.#attach(made[position], made[parent] ?? null);
    this.root = made[0];
    this.byId = positions.map((position) => made[position]);
    this.bundleOfHash = new Map();
    this.nBundles = topics.length;
    this.splits = [];
  }

  /** The topic that an id or a custom name stands for by now. */
  find(given) {
    const named = typeof given === "string" ? subtree(this.root).filter(({ custom }) => custom === given) : [];
    need(named.length < 2, `Several topics have the name “${given}”.`);
    const topic = named[0] ?? (/^\d+$/.test(given) ? this.byId[Number(given)] : null);
    need(topic, `There is no topic ${JSON.stringify(given)}.`);
    need(this.#isInTree(this.hostOf(topic)), `“${shownName(topic)}” has been dropped.`);
    return this.hostOf(topic);
  }

  hostOf(topic) {
    return topic.host ? this.hostOf(topic.host) : topic;
  }

  apply(edit) {
    const topics = [...new Set((edit.topics ?? (edit.op === "assign" ? [] : [edit.topic])).map((k) => this.find(k)))];
    const [topic] = topics;
    const isNaming = edit.op === "rename" || edit.op === "describe";
    need(isNaming || !topics.includes(this.root), "The root can only be renamed or described.");
    const operations = {
      rename: () => (topic.custom = edit.to),
      describe: () => (topic.description = edit.as),
      move: () => this.#move(topic, this.find(edit.under)),
      merge: () => this.#merge(topics, edit.as),
      group: () => this.#group(topics, edit.as),
      fold: () => this.#fold(topic),
      drop: () => this.#drop(topic),
      assign: () => this.#assign(edit),
      split: () => this.splits.push({ topic, edit }),
    };
    operations[edit.op]();
    return this;
  }

  /** Branches that lost all their children go. No edit may follow. */
  close() {
    for (const topic of subtree(this.root).slice(1).reverse()) {
      if (!topic.isBranch || topic.children.length) continue;
      topic.parent.bundles.push(...topic.bundles);
      this.#attach(topic, null);
    }
    for (const { topic, edit } of this.splits) {
      const host = this.hostOf(topic);
      need(this.#isInTree(host) && !host.split, `“${shownName(topic)}” is waiting for a split. Cancel that first.`);
      host.split = edit;
    }
    need(
      subtree(this.root).every((topic) => lineage(topic).length <= MOST_LEVELS),
      "The tree would be too deep.",
    );
    return this;
  }

  #make(fields) {
    const blank = { custom: null, description: null, parent: null, host: null, split: null, isBranch: false };
    return { ...blank, children: [], members: [], bundles: [], ...fields };
  }

  #add(under, fields) {
    const topic = this.#make({ id: this.byId.length, ...fields });
    this.byId.push(topic);
    this.#attach(topic, under);
    return topic;
  }

  #attach(topic, parent) {
    topic.parent?.children.splice(topic.parent.children.indexOf(topic), 1);
    topic.parent = parent;
    if (parent) Object.assign(parent, { isBranch: true }).children.push(topic);
  }

  #isInTree(topic) {
    return lineage(topic)[0] === this.root;
  }

  /** A leaf that is to have children first hands its rows to a child of the same name. */
  #asBranch(topic) {
    if (topic.isBranch) return topic;
    need(topic !== this.root, "A tree of one level has no room below its root.");
    this.#add(topic, { automatic: shownName(topic), bundles: topic.bundles, members: topic.members });
    return Object.assign(topic, { bundles: [], members: [] });
  }

  #absorb(host, topic) {
    for (const child of [...topic.children]) this.#attach(child, host);
    this.#attach(topic, null);
    host.bundles.push(...topic.bundles);
    host.members.push(...topic.members);
    topic.host = host;
  }

  #move(topic, under) {
    need(!lineage(under).includes(topic), "A topic cannot go under itself, or under a topic below it.");
    this.#attach(topic, this.#asBranch(under));
  }

  #merge(topics, name) {
    const branches = topics.filter((topic) => topic.isBranch);
    const [host = topics[0]] = branches.sort((a, b) => lineage(a).length - lineage(b).length);
    for (const topic of topics.filter((other) => other !== host)) {
      if (topic.isBranch === host.isBranch) this.#absorb(host, topic);
      else this.#attach(topic, host);
    }
    host.custom = name ?? host.custom;
  }

  #group(topics, name) {
    const above = topics.map((topic) => lineage(topic.parent));
    need(!above.flat().some((topic) => topics.includes(topic)), "One of these topics lies below another.");
    const under = above[0].findLast((topic) => above.every((line) => line.includes(topic)));
    const automatic = topics.slice(0, NAMES_IN_A_GROUP).map(shownName).join(" / ");
    const group = this.#add(under, { automatic, custom: name ?? null });
    for (const topic of topics) this.#attach(topic, group);
  }

  #fold(topic) {
    while (topic.children.length) this.#absorb(topic, topic.children[0]);
    topic.isBranch = false;
  }

  #drop(topic) {
    this.root.bundles.push(...subtree(topic).flatMap(({ bundles }) => bundles));
    this.#attach(topic, null);
    need(
      subtree(this.root).some(({ isBranch }) => !isBranch),
      "At least one topic must stay.",
    );
  }

  #assign({ hashes, topic, as, under = 0 }) {
    const existing = () => (topic === OTHER ? this.root : this.find(topic));
    const created = () => this.#add(this.#asBranch(this.find(under)), { automatic: as, custom: as });
    (topic === undefined ? created() : existing()).bundles.push(this.nBundles);
    for (const hash of hashes) this.bundleOfHash.set(hash, this.nBundles);
    this.nBundles++;
  }
}

/** The tree before `close`, so that more edits can follow. */
const draftAfter = (model, edits) => edits.reduce((draft, edit) => draft.apply(edit), new Draft(model));

/** An edit in words, given the draft that it is about to change. */
function sentenceFor(edit, draft) {
  const name = (given) => {
    const topic = given === OTHER ? null : draft.find(given);
    return !topic ? "Other" : topic === draft.root ? "the top" : `“${shownName(topic)}”`;
  };
  const names = (topics) => new Intl.ListFormat("en").format(topics.map(name));
  const as = edit.as ? ` as “${edit.as}”` : "";
  const texts = () => (edit.hashes.length === 1 ? "1 text" : `${edit.hashes.length.toLocaleString("en")} texts`);
  const sentences = {
    rename: () => (edit.to ? `Rename ${name(edit.topic)} to “${edit.to}”` : `Clear the name ${name(edit.topic)}`),
    describe: () => (edit.as ? `Describe ${name(edit.topic)}${as}` : `Clear the description of ${name(edit.topic)}`),
    move: () =>
      `Move ${name(edit.topic)} ${draft.find(edit.under) === draft.root ? "to" : "under"} ${name(edit.under)}`,
    merge: () => `Merge ${names(edit.topics.slice(1))} into ${name(edit.topics[0])}${as}`,
    group: () => `Group ${names(edit.topics)}${as}`,
    fold: () => `Fold ${name(edit.topic)} into one topic`,
    drop: () => `Drop ${name(edit.topic)} into Other`,
    assign: () => `Move ${texts()} to ${edit.topic === undefined ? `a new topic, “${edit.as}”` : name(edit.topic)}`,
    split: () => `Split ${name(edit.topic)} into ${edit.into}`,
  };
  return sentences[edit.op]();
}
