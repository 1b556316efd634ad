// Keeps the page current: on each event, and now and then for prices, it is read again and changed parts are swapped.

const REREAD_MS = 20000;
const PAUSE_MS = 400;
const IN_USE = "[data-edited], :has([data-edited]), #messages:has(+ [aria-busy=true])";

const served = new WeakMap(); // each part as the server wrote it
const offline = document.getElementById("offline");
let stream, reading, again, ended;

export function localise(root) {
  for (const time of root.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    const year = at.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    time.title = time.dateTime;
    time.textContent = at.toLocaleString([], { year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
  }
}

export function signedOut() {
  ended = true;
  stream?.close();
  document.title = "Signed out · Alice";
  document.body.className = "sign-in";
  document.body.innerHTML = "<section><h1>Signed out</h1><p>For a new link, run <code>alice web</code>.</p></section>";
}

function adopt(part) {
  served.set(part, part.outerHTML);
  localise(part);
  return part;
}

// A part in which the owner is typing is left alone, as is a conversation during a turn. In another, the keyboard's
// place is kept.
function swap(old, fresh) {
  if (served.get(old) === fresh.outerHTML || old.matches(IN_USE)) return old;
  const stops = (part) => [...part.querySelectorAll("a, button, input, select, textarea, [tabindex]")];
  const place = stops(old).indexOf(document.activeElement);
  old.replaceWith(adopt(fresh));
  stops(fresh)[place]?.focus({ preventScroll: true });
  return fresh;
}

function merge(page) {
  const main = document.getElementById("main");
  const wanted = [...page.getElementById("main").children];
  for (const old of [...main.children]) if (!wanted.some(({ id }) => id === old.id)) old.remove();
  let previous;
  for (const fresh of wanted) {
    const old = [...main.children].find(({ id }) => id === fresh.id);
    if (!old) previous ? previous.after(adopt(fresh)) : main.prepend(adopt(fresh));
    previous = old ? swap(old, fresh) : fresh;
  }
  for (const old of document.querySelectorAll("[data-live]")) swap(old, page.getElementById(old.id));
}

// Reading the approvals counts as being shown their prices, so it waits while the tab is hidden or a question is open.
async function reread() {
  const looking = !document.hidden && !document.getElementById("question").open;
  try {
    const response = await fetch(looking ? location.href : "pulse");
    if (response.status === 401) return signedOut();
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    document.title = (page.title.match(/^\(\d+\) /) ?? "") + document.title.replace(/^\(\d+\) /, "");
    if (looking) merge(page);
    offline.hidden = true;
  } catch {
    offline.hidden = false;
  }
}

export function refresh() {
  again = true;
  return (reading ??= (async () => {
    while (again && !ended) {
      again = false;
      await reread();
      if (again) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    await null; // so that `reading` is set before it is cleared
    reading = null;
  })());
}

// A browser allows six connections to one address, so a hidden tab gives its stream up.
function listen() {
  stream?.close();
  if (document.hidden || ended) return;
  stream = new EventSource(`live?after=${document.querySelector("meta[name=seen]").content}`);
  stream.onmessage = stream.onerror = refresh;
  stream.onopen = () => offline.hidden || refresh();
}

export function watch() {
  document.querySelectorAll("main > *, [data-live]").forEach(adopt);
  document.addEventListener("visibilitychange", () => (listen(), refresh()));
  document.getElementById("question").addEventListener("close", refresh);
  addEventListener("online", () => (listen(), refresh()));
  setInterval(refresh, REREAD_MS);
  listen();
}
