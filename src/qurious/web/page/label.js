// Users' text reaches the page only as text nodes, through `make` and `put`.
const $ = (id) => document.getElementById(id);
const token = new URLSearchParams(location.search).get("token");
const url = (path, more) => `${path}?${new URLSearchParams({ token, ...more })}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
const LONG_TEXT = 32; // characters, beyond which a cell gets the card's whole width

let state; // as the server last told it
let shown = null; // the row on the card, and so the only one that a key can answer
let shownVersion; // of the run when that was drawn
let revisit = null; // an earlier row that takes the question's place: { row, remark }
let doubts = []; // those still to be looked at
let typingNew = false; // whether the name being typed is meant for a new class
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
  for (const id of ["message", "editor-message"]) {
    put(id, text);
    $(id).className = bad ? "bad" : "";
  }
}

function image(className, row, more, loading = "eager") {
  const properties = { src: url(`images/${row}`, more), alt: `Row ${row}` };
  return Object.assign(make("img", className), { loading }, properties);
}

function pairs(entries) {
  return entries.map(([name, text]) => {
    const length = text.length > LONG_TEXT ? "long" : "";
    return make("div", length, make("dt", "", name), make("dd", "", text));
  });
}

function button(className, action, ...children) {
  return Object.assign(make("button", className, ...children), { onclick: () => guarded(action) });
}

const classIndex = (label) => state.classes.findIndex(({ name }) => name === label);

function classButton(label, action, ...children) {
  const element = button(classIndex(label) < 0 ? "" : "tinted", action, ...children);
  element.style.setProperty("--hue", 270 + 137.5 * classIndex(label));
  return element;
}

// Put a question, with an action for each choice. Enter takes the first, and Esc none.
function ask(title, explanation, choices, refusal = "Cancel") {
  const choice = (className, action, ...children) =>
    button(className, () => ($("question").close(), action()), ...children);
  put("verdict", title);
  put("explanation", explanation);
  $("choices").replaceChildren(
    ...choices.map(([text, action], i) => choice(i ? "plain" : "primary", action, text)),
    choice("", () => {}, make("kbd", "", "Esc"), refusal),
  );
  $("question").showModal();
}

async function request(path, body, query) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(url(path, query), options).catch(() => {
    throw new Error("qurious is not running. Earlier answers are saved; start it again to go on.");
  });
  if (response.status === 403) throw new Error(await response.text());
  const reply = await response.json();
  if (reply.state) state = reply.state;
  if (reply.error) throw new Error(reply.error);
  return reply;
}

async function act(action) {
  const { message } = await request("act", { ...action, version: shownVersion });
  tell(message);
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
  if ($("editor").open) renderEditor();
  $("work").hidden = false;
  document.body.classList.toggle("numeric", state.numeric);
  if (row && !state.classes.length) startTyping(true);
}

async function renderCard(row) {
  if (!row) {
    $("content").replaceChildren(make("p", "", state.stop_reason));
  } else if (row.row !== shown?.row) {
    const few = row.fields.length <= 9 ? "fields few" : "fields";
    const look = state.photos ? "picture photo" : "picture";
    const parts = [state.images ? image(look, row.row) : make("dl", few, ...pairs(row.fields))];
    if (state.pages) parts.push(image("context", row.row, { context: 1 }));
    await Promise.allSettled(parts.map((part) => part.decode?.()));
    $("content").replaceChildren(...parts);
    for (const scroller of [$("content"), window]) scroller.scrollTo(0, 0);
  }
  [shown, shownVersion] = [row, state.version];
  const now = row?.label == null ? "It has no label." : `It is labelled ${row.label}.`;
  put("title", row ? `Row ${row.row}` : "No more questions");
  put("place", row?.place ?? "");
  put("remark", `${now} ${revisit?.remark ?? `${state.numeric ? "Type a value" : "Press a class's key"} to change it.`}`);
  put("finish-text", revisit ? "Back to the questions" : state.numeric ? "Finish" : "Review and finish");
  put("save-text", row ? `Label row ${row.row}` : "Add the class");
  put("skip-text", revisit ? "Leave as it is" : "Skip");
  $("remark").hidden = !revisit;
  $("card").className = revisit ? "revisit" : "";
}

function renderClasses() {
  const focused = [...$("classes").children].indexOf(document.activeElement);
  const buttons = state.classes.map(({ name, key, n_rows }) => {
    const parts = [make("span", "name", name), make("span", "small", n_rows)];
    if (key) parts.splice(0, key === name ? 1 : 0, make("kbd", "", key));
    const element = classButton(name, () => answer(name), ...parts);
    element.classList.toggle("chosen", name === shown?.label);
    return Object.assign(element, { title: name });
  });
  $("classes").replaceChildren(...buttons);
  $("names").replaceChildren(...state.classes.map(({ name }) => new Option(name)));
  buttons[focused]?.focus();
}

function renderFigures() {
  const { accuracy, rmse, cost, goal } = state;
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
  put("estimate", `${state.numeric ? "Error" : "Accuracy"} on the other rows`);
  if (rmse) {
    put("accuracy", figure(rmse.value));
    put("interval", "root mean square");
    put("checks", `From ${rmse.n_checks} random questions that the model guessed before you answered.`
      + ` Always predicting their mean would give ${figure(rmse.spread)}.`);
  }
  const jobs = cost.jobs ? `, ${count(cost.jobs, "job")}` : "";
  put("cost", `${count(cost.circuits, "circuit")}, ${count(cost.shots, "shot")}${jobs}${seconds}`);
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
const listed = []; // the list's items, oldest first, each with what it shows

// Only the items from the first change on are drawn again, since there may be thousands.
function renderAnswers() {
  const looks = state.answers.map(([row, label]) => JSON.stringify([row, label, classIndex(label)]));
  const changed = listed.findIndex(({ look }, i) => look !== looks[i]);
  if (changed >= 0) for (const { item } of listed.splice(changed)) item.remove();
  for (const [row, label] of state.answers.slice(listed.length)) {
    const parts = [make("span", "name", label ?? "skipped"), make("span", "small", `row ${row}`)];
    if (state.images) parts.unshift(image("", row, {}, "lazy"));
    const element = Object.assign(classButton(label, () => visit({ row }), ...parts), { tabIndex: -1 });
    const item = make("li", "", element);
    listed.push({ item, look: looks[listed.length] });
    $("answers").prepend(item);
  }
  const list = $("answers");
  const chosen = list.children[position()];
  list.querySelector(".chosen")?.classList.remove("chosen");
  chosen?.firstChild.classList.add("chosen");
  list.scrollTop = chosen ? chosen.offsetTop - list.offsetTop - list.clientHeight / 2 : 0;
}

function visit(target, rest = []) {
  [revisit, doubts] = [target ?? null, rest];
  stopTyping();
}

const moveOn = () => visit(doubts[0], doubts.slice(1));

async function answer(label) {
  if (!shown) return;
  await act({ do: "answer", row: shown.row, label });
  moveOn();
}

async function undo() {
  await act({ do: "undo" });
  visit(null);
}

function browse(by) {
  const answers = newestFirst();
  const [row] = answers[Math.min(position() + by, answers.length - 1)] ?? [];
  visit(row === undefined ? null : { row });
}

function startTyping(isNew, first = "") {
  typingNew = isNew || !shown;
  $("typing").hidden = false;
  $("only-add").hidden = !(typingNew && shown);
  const kind = typingNew ? "The name of a new class" : "A class's name or key";
  $("typed").placeholder = state.numeric ? "A number" : kind;
  $("typed").value += first;
  $("typed").focus();
}

function stopTyping() {
  $("typing").hidden = true;
  $("typed").value = "";
  if ($("typing").contains(document.activeElement)) document.activeElement.blur();
}

// Answer with the typed name or only add it, asking first if a new class may be a slip.
async function submitName(answers) {
  const text = $("typed").value.trim();
  if (!text) return stopTyping();
  const query = typingNew ? { text, new: 1 } : { text };
  const { name, needs_asking, likely } = await request("match", undefined, query);
  const use = answers ? answer : (name) => act({ do: "add", name }).then(stopTyping);
  if (!needs_asking) return use(name);
  const labelling = answers ? `, and label row ${shown.row}` : "";
  const choices = [[`Add the class ${name}${labelling}`, () => use(name)]];
  if (likely) choices.unshift([`Use ${likely}`, () => use(likely)]);
  ask(likely ? `Did you mean ${likely}?` : "Add a class?", `There is no class called ${name}.`, choices);
}

function openEditor() {
  if (!state.classes.length) throw new Error("There is no class to edit yet.");
  tell("");
  $("new-name").value = "";
  renderEditor();
  $("editor").showModal();
}

function renderEditor() {
  const fill = (select, classes) => {
    const chosen = select.value;
    select.replaceChildren(...classes.map(({ name, n_rows }) =>
      new Option(`${name} (${count(n_rows, "row")})`, name, false, name === chosen)));
  };
  fill($("edited"), state.classes);
  fill($("other"), state.classes.filter(({ name }) => name !== $("edited").value));
  $("merge").disabled = $("other").disabled = state.classes.length < 2;
}

async function editClass(change, to) {
  await act({ do: change, name: $("edited").value, to });
  $("editor").close();
  visit(null);
}

function confirmRemoval() {
  const { name, n_rows } = state.classes[classIndex($("edited").value)];
  const remove = () => editClass("remove");
  if (!n_rows) return remove();
  const explanation = `That leaves ${count(n_rows, "row")} without a label, to be asked about again or`
    + " predicted. Undo brings the class and its labels back.";
  ask(`Remove ${name}?`, explanation, [[`Remove ${name}`, remove]]);
}

async function review() {
  if (state.numeric) {
    const explanation = "The model will predict the other rows, and you can come back.";
    return ask("Finish?", explanation, [["Write the results", finish]], "Keep labelling");
  }
  tell("Checking your answers against each other…");
  const found = await request("doubts", {});
  tell("");
  const targets = found.map(({ row, suggestion, probability }, i) => {
    const opinion = `The model suggests ${suggestion} (${percent(probability)}).`;
    return { row, remark: `${opinion} Doubt ${i + 1} of ${found.length}.` };
  });
  const write = ["Write the results", finish];
  const look = ["Look at them", () => visit(targets[0], targets.slice(1))];
  const back = "Keep labelling";
  if (found.length) {
    const explanation = "Each may be a slip, or just a hard case. Answer the same again to confirm one.";
    ask(`The model doubts ${count(found.length, "label")}`, explanation, [look, write], back);
  } else if (state.classes.filter(({ n_rows }) => n_rows).length < 2) {
    const explanation = "The model needs labels of two classes before it can label the other rows.";
    ask("Finish with nothing predicted?", explanation, [["Finish anyway", finish]], back);
  } else {
    const explanation = "The model doubts none of your answers. It will label the other rows, and you can come back.";
    ask("Finish?", explanation, [write], back);
  }
}

async function finish() {
  tell("Labelling the other rows…");
  const { cost, accuracy, rmse, table_path, model_path, shortfall } = await request("finish", {});
  const interval = accuracy && `likely ${percent(accuracy.low)} to ${percent(accuracy.high)}`;
  const facts = Object.entries({
    Answered: count(cost.labels, "row"),
    Accuracy: accuracy && `${percent(accuracy.value)}, ${interval}`,
    Error: rmse && `${figure(rmse.value)}, root mean square`,
    Table: table_path,
    Model: model_path,
  });
  put("ending", shortfall ? "Nothing was predicted" : "All saved");
  put("shortfall", shortfall ? `${shortfall} Any answers that you gave are saved.` : "");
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
  ["=", openEditor],
]);

document.onkeydown = (event) => {
  const { key, target } = event;
  const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  const scrolls = /^(Arrow|Page)/.test(key);
  const inField = target.matches("input, select");
  // A key that is held down must not answer row after row, nor the question that it brings up.
  if (event.repeat && !scrolls && !shortcut && (!inField || key === "Enter")) return event.preventDefault();
  if (shortcut || !state || document.querySelector("dialog[open]") || $("work").hidden) return;
  if (key === "Escape" && !$("typing").hidden && state.classes.length) return stopTyping();
  // A number's field is always open, so these keys keep their meaning while it is empty.
  const isCommand = state.numeric && !$("typed").value && (scrolls || key === " ");
  if (inField && key !== "Escape" && !isCommand) return;
  if (target.matches("button") && (key === "Enter" || key === " ")) return; // presses that button
  if (target === $("content") && scrolls) return;
  const name = new Map(state.presses).get(key);
  const action = name ? () => answer(name) : commands.get(key);
  if (!action && key !== "Enter" && key.length > 1) return;
  event.preventDefault();
  if (action) guarded(action);
  else if (key === "+" || key === "Enter") startTyping(key === "+");
  else if (state.spells) startTyping(true, key);
  else tell(`No class has the key ${key}. Press + to add one.`, true);
};

// The mouse leaves no button focused, or Space and Enter would press it again.
document.onmousedown = (event) => event.target.closest("button") && event.preventDefault();
// The second click of a double click would fall on a row that nobody has seen.
document.addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

const submissions = {
  typing: () => submitName(Boolean(shown)),
  editing: () => editClass("rename", $("new-name").value),
};
for (const [id, action] of Object.entries(submissions)) {
  $(id).onsubmit = (event) => (event.preventDefault(), guarded(action));
}
const clicks = {
  skip,
  undo,
  earlier: () => browse(1),
  type: () => startTyping(false),
  add: () => startTyping(true),
  "only-add": () => submitName(false),
  cancel: stopTyping,
  edit: openEditor,
  merge: () => editClass("merge", $("other").value),
  remove: confirmRemoval,
  close: () => $("editor").close(),
  finish: leave,
};
for (const [id, action] of Object.entries(clicks)) $(id).onclick = () => guarded(action);
$("edited").onchange = renderEditor;

// Training ends in the background, and another tab may answer.
setInterval(async () => {
  if (busy || polling || document.hidden || !state || $("work").hidden) return;
  polling = request("state").then(renderFigures, (error) => tell(error.message, true));
  await polling;
  polling = null;
  const moved = !revisit && state.question?.row !== shown?.row;
  // A question that is open is about the row and the classes as they were when it was put.
  if (document.querySelector("dialog[open]") || !$("typing").hidden) return;
  if (moved || state.version !== shownVersion) guarded(() => {});
}, 1000);

guarded(() => request("state"));
