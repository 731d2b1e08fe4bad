// Users' text reaches the page only as text nodes, through `make` and `put`.
const $ = (id) => document.getElementById(id);
const token = new URLSearchParams(location.search).get("token");
const url = (path, more = {}) => `${path}?${new URLSearchParams({ token, ...more })}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

let state; // as the server last told it
let shown = null; // the row on the card, and so the only one that a key can answer
let shownVersion; // of the run when that was drawn
let revisit = null; // an earlier row that takes the question's place: { row, remark }
let doubts = []; // those still to be looked at
let busy = false;
let polling = null;

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function put(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

function tell(text, bad = false) {
  put("message", text);
  $("message").className = bad ? "bad" : "";
}

function image(className, row, more) {
  const properties = { src: url(`images/${row}`, more), alt: `Row ${row}` };
  return Object.assign(make("img", className), properties);
}

function pairs(entries) {
  return entries.map(([name, text]) => make("div", "", make("dt", "", name), make("dd", "", text)));
}

function classButton(label, chosen, onClick, ...children) {
  const button = make("button", chosen ? "chosen" : "", ...children);
  const index = state.classes.findIndex(({ name }) => name === label);
  button.classList.toggle("tinted", index >= 0);
  button.style.setProperty("--hue", 270 + 137.5 * index);
  button.onclick = () => guarded(onClick);
  return button;
}

async function request(path, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(url(path), options).catch(() => {
    throw new Error("qurious is not running. Earlier answers are saved; start it again to go on.");
  });
  if (response.status === 403) throw new Error(await response.text());
  const reply = await response.json();
  if (reply.state) state = reply.state;
  if (reply.error) throw new Error(reply.error);
  return reply;
}

// One thing at a time. A key that comes early is dropped, since its row has not been seen yet.
async function guarded(action) {
  if (busy) return;
  busy = true;
  document.body.ariaBusy = "true";
  await polling;
  const complain = (error) => tell(error.message, true);
  await Promise.resolve().then(action).catch(complain);
  if (state && $("done").hidden) await render().catch(complain);
  document.body.ariaBusy = "false";
  busy = false;
}

async function render() {
  const row = revisit ? await request(`rows/${revisit.row}`) : state.question;
  await renderCard(row);
  renderClasses();
  renderFigures();
  renderAnswers();
  $("work").hidden = false;
  if (row && !state.classes.length) startTyping();
}

async function renderCard(row) {
  if (!row) {
    $("content").replaceChildren(make("p", "", state.stop_reason));
  } else if (row.row !== shown?.row) {
    const few = row.fields.length <= 9 ? "fields few" : "fields";
    const parts = [state.images ? image("picture", row.row) : make("dl", few, ...pairs(row.fields))];
    if (state.pages) parts.push(image("context", row.row, { context: 1 }));
    await Promise.all(parts.map((part) => part.decode?.()));
    $("content").replaceChildren(...parts);
  }
  [shown, shownVersion] = [row, state.version];
  const now = row?.label == null ? "It has no label." : `It is labelled ${row.label}.`;
  put("title", row ? `Row ${row.row}` : "No more questions");
  put("place", row?.place ?? "");
  put("remark", `${now} ${revisit?.remark ?? "Press a class's key to change it."}`);
  put("finish-text", revisit ? "Back to the questions" : "Review and finish");
  put("skip-text", revisit ? "Leave as it is" : "Skip");
  $("remark").hidden = !revisit;
  $("card").className = revisit ? "revisit" : "";
}

function renderClasses() {
  const focused = [...$("classes").children].indexOf(document.activeElement);
  const buttons = state.classes.map(({ name, key, n_rows }) => {
    const parts = [make("span", "name", name), make("span", "small", n_rows)];
    if (key) parts.splice(0, key === name ? 1 : 0, make("kbd", "", key));
    const button = classButton(name, name === shown?.label, () => answer(name), ...parts);
    return Object.assign(button, { title: name });
  });
  $("classes").replaceChildren(...buttons);
  $("names").replaceChildren(...state.classes.map(({ name }) => new Option(name)));
  buttons[focused]?.focus();
}

function renderFigures() {
  const { accuracy, cost, goal } = state;
  const others = { given: state.n_given, skipped: state.n_skipped, exported: state.n_exported };
  const counts = Object.entries(others).filter(([, n]) => n).map(([what, n]) => `${n} ${what}`);
  const seconds = cost.device_seconds ? `, ${cost.device_seconds.toFixed(1)} s` : "";
  document.title = `${state.name} · qurious`;
  put("name", state.name);
  put("answered", cost.labels.toLocaleString("en"));
  put("goal", cost.labels < goal ? `answered, of about ${goal}` : "answered");
  put("counts", [`${count(state.n_rows, "row")} in all`, ...counts].join(", "));
  put("accuracy", accuracy ? percent(accuracy.value) : "–");
  put("interval", accuracy ? `likely ${percent(accuracy.low)} to ${percent(accuracy.high)}` : "");
  put("checks", accuracy
    ? `From ${accuracy.n_checks} random questions that the model guessed before you answered.`
      + ` Always naming the commonest class would score ${percent(accuracy.majority)}.`
    : "Shown once you have answered a few of the questions that are drawn at random.");
  put("cost", `${count(cost.circuits, "circuit")}, ${count(cost.shots, "shot")}${seconds}`);
  put("device", `On the ${state.device}`);
  put("advice", state.advice ?? "");
  $("advice").hidden = !state.advice;
  $("training").hidden = !state.training;
  $("progress").style.width = percent(Math.min(1, cost.labels / Math.max(goal, 1)));
  $("range").hidden = $("point").hidden = !accuracy;
  if (accuracy) {
    $("range").style.left = percent(accuracy.low);
    $("range").style.width = percent(accuracy.high - accuracy.low);
    $("point").style.left = percent(accuracy.value);
  }
}

const newestFirst = () => state.answers.toReversed();
const position = () => newestFirst().findIndex(([row]) => row === revisit?.row);
const thumbnails = new Map();

function renderAnswers() {
  const first = Math.max(0, position() - 15);
  const items = newestFirst().slice(first, first + 30).map(([row, label]) => {
    const parts = [make("span", "name", label ?? "skipped"), make("span", "small", `row ${row}`)];
    if (state.images) {
      if (!thumbnails.has(row)) thumbnails.set(row, image("", row));
      parts.unshift(thumbnails.get(row));
    }
    const button = classButton(label, row === revisit?.row, () => visit({ row }), ...parts);
    return make("li", "", Object.assign(button, { tabIndex: -1 }));
  });
  $("answers").replaceChildren(...items);
  $("answers").scrollTop = 0;
  $("answers").querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
}

function visit(target, rest = []) {
  [revisit, doubts] = [target ?? null, rest];
  stopTyping();
}

const moveOn = () => visit(doubts[0], doubts.slice(1));

async function answer(label) {
  if (!shown) return;
  const { row } = shown;
  await request("act", { do: "answer", row, label, version: shownVersion });
  tell(label === null ? `Skipped row ${row}` : `Saved row ${row} as ${label}`);
  moveOn();
}

async function undo() {
  await request("act", { do: "undo", version: shownVersion });
  tell("Undone");
  visit(null);
}

function browse(by) {
  const answers = newestFirst();
  const [row] = answers[Math.min(position() + by, answers.length - 1)] ?? [];
  visit(row === undefined ? null : { row });
}

function startTyping() {
  $("typing").hidden = false;
  $("typed").focus();
}

function stopTyping() {
  $("typing").hidden = true;
  $("typed").value = "";
  $("typed").blur();
}

async function review() {
  tell("Checking your answers against each other…");
  const found = await request("doubts", {});
  tell("");
  const targets = found.map(({ row, suggestion, probability }, i) => {
    const opinion = `The model suggests ${suggestion} (${percent(probability)}).`;
    return { row, remark: `${opinion} Doubt ${i + 1} of ${found.length}.` };
  });
  put("verdict", found.length ? `The model doubts ${count(found.length, "label")}` : "Finish?");
  put("explanation", found.length
    ? "Each may be a slip, or just a hard case. Answer the same again to confirm one."
    : "The model doubts none of your answers. It will label the other rows, and you can come back.");
  $("look").hidden = !found.length;
  $("look").onclick = () => guarded(() => ($("review").close(), visit(targets[0], targets.slice(1))));
  $("review").showModal();
}

async function finish() {
  $("review").close();
  tell("Labelling the other rows…");
  const { cost, accuracy, table_path, model_path } = await request("finish", {});
  const interval = accuracy && `likely ${percent(accuracy.low)} to ${percent(accuracy.high)}`;
  const facts = Object.entries({
    Answered: count(cost.labels, "row"),
    Accuracy: accuracy && `${percent(accuracy.value)}, ${interval}`,
    Table: table_path,
    Model: model_path,
  });
  $("outcome").replaceChildren(...pairs(facts.filter(([, text]) => text)));
  $("work").hidden = $("finish").hidden = true;
  $("done").hidden = false;
  tell("");
}

const skip = () => (revisit ? moveOn() : answer(null));
const leave = () => (revisit ? visit(null) : review());
const commands = new Map([
  [" ", skip],
  ["Backspace", undo],
  ["ArrowUp", () => browse(1)],
  ["ArrowDown", () => browse(-1)],
  ["PageUp", () => browse(10)],
  ["PageDown", () => browse(-10)],
  ["Escape", leave],
]);

document.onkeydown = (event) => {
  const { key, target } = event;
  const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (shortcut || !state || $("review").open || $("work").hidden) return;
  if (target === $("typed")) return key === "Escape" ? stopTyping() : undefined;
  if (target.matches("button:focus-visible") && key === "Enter") return;
  if (target === $("content") && /^(Arrow|Page)/.test(key)) return; // scrolls a long row
  const keyed = (pressed) => state.classes.find((entry) => entry.key === pressed);
  const entry = keyed(key) ?? keyed(key.toLowerCase()) ?? keyed(key.toUpperCase());
  const action = entry ? () => answer(entry.name) : commands.get(key);
  if (action || key === "+" || key === "Enter") event.preventDefault();
  // A key that is held down must not answer row after row.
  if (event.repeat && !/^(Arrow|Page)/.test(key)) return;
  if (action) guarded(action);
  else if (key === "+" || key === "Enter") startTyping();
  else if (key.length === 1) tell(`No class has the key ${key}. Press + to add one.`, true);
};

$("typing").onsubmit = (event) => {
  event.preventDefault();
  const name = $("typed").value.trim();
  guarded(() => (name ? answer(name) : stopTyping()));
};
$("add").onclick = startTyping;
$("back").onclick = () => $("review").close();
const clicks = { skip, undo, earlier: () => browse(1), finish: leave, write: finish };
for (const [id, action] of Object.entries(clicks)) {
  $(id).onclick = () => ($(id).blur(), guarded(action));
}

// Training ends in the background, and another tab may answer.
setInterval(async () => {
  if (busy || polling || document.hidden || !state || $("work").hidden) return;
  polling = request("state").then(renderFigures, (error) => tell(error.message, true));
  await polling;
  polling = null;
  const moved = !revisit && state.question?.row !== shown?.row;
  if (moved || state.version !== shownVersion) guarded(() => {});
}, 1000);

guarded(() => request("state"));
