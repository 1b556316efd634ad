import { localise, refresh, signedOut, watch } from "./live.js";

const question = document.getElementById("question");
const outcome = document.getElementById("outcome");
const csrf = document.querySelector("meta[name=csrf]").content;
let dismissal;

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let text = "", part; !(part = await reader.read()).done; ) {
    const whole = (text + part.value).split("\n\n");
    text = whole.pop();
    for (const event of whole) {
      const [, kind, data] = event.match(/^event: (\w+)\ndata: (.*)$/s);
      yield [kind, JSON.parse(data)];
    }
  }
}

// A command is sent once. If its answer is lost the owner is told to look, and nothing is retried.
async function run(form, body, onText) {
  let message = "No answer came, so this may or may not have been done. Check before you try again.";
  try {
    const response = await fetch(form.getAttribute("action"), { method: "POST", body, headers: { "X-CSRF-Token": csrf } });
    if (response.status === 401) return signedOut();
    if (response.ok) {
      for await (const [kind, data] of events(response)) {
        if (kind === "outcome") return data;
        onText(data);
      }
    } else {
      message = await response.text();
    }
  } catch {}
  const problem = Object.assign(document.createElement("p"), { className: "problem", textContent: message });
  return { failed: true, html: problem.outerHTML };
}

function tell({ failed, html }) {
  const place = question.open ? question.querySelector(":scope > .told") : outcome.lastElementChild;
  place.innerHTML = html;
  localise(place);
  clearTimeout(dismissal);
  outcome.hidden = question.open;
  if (question.open) place.scrollIntoView({ block: "nearest" });
  if (!failed && !place.querySelector("[data-stays]")) dismissal = setTimeout(() => (outcome.hidden = true), 12000);
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy === "true") return;
  const body = new URLSearchParams(new FormData(form));
  const turn = form.matches(".composer") ? startTurn(form) : null;
  form.ariaBusy = "true";
  outcome.hidden = true;
  const told = await run(form, body, (text) => turn?.write(text));
  form.ariaBusy = "false";
  if (!told) return;
  if (question.contains(form) && (!told.failed || "once" in form.dataset)) question.close();
  if (!told.failed) delete form.dataset.edited;
  if (told.failed || !turn) tell(told);
  await refresh();
  turn?.end(told.failed);
});

// Shows what the owner said, and the reply as it is written, until the stored conversation has both.
function startTurn(form) {
  const [turn, box] = [form.querySelector(".turn"), form.elements.message];
  const [said, reply] = turn.querySelectorAll(".plain");
  [said.textContent, reply.textContent, box.value, turn.hidden] = [box.value, "", "", false];
  document.getElementById("messages").dataset.behind = ""; // until a reread replaces it
  const follow = () => form.scrollIntoView({ block: "end" });
  follow();
  return {
    write(text) {
      reply.append(text);
      follow();
    },
    end(failed) {
      if (failed && !box.value) box.value = said.textContent;
      turn.hidden = true;
      follow();
    },
  };
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".asks > button")) {
    const told = Object.assign(document.createElement("div"), { className: "told" });
    question.replaceChildren(target.nextElementSibling.content.cloneNode(true), told);
    question.showModal();
  } else if (target.matches("[data-close]")) {
    question.close();
  } else if (target.matches("#outcome > button")) {
    outcome.hidden = true;
  } else if (target.id === "theme") {
    const root = document.documentElement;
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
  }
});

document.addEventListener("input", ({ target }) => target.form && (target.form.dataset.edited = ""));

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.matches(".composer textarea")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

question.addEventListener("close", () => question.open || question.replaceChildren()); // it may hold a typed key

watch();
document.querySelector(".composer")?.scrollIntoView({ block: "end" });
