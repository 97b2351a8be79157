// Keeps the parts marked data-live current, and sends the forms marked data-inline without leaving the page.
const POLL_MILLISECONDS = 2000;
const TOAST_MILLISECONDS = 6000;
let newest = 0;

export const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// Changes only what differs, so that focus, selection, scroll and open menus stay as they are.
export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const { name } of [...old.attributes]) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const wanted = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !wanted.has(child.id)) child.remove();
  const named = new Map([...old.children].filter((child) => child.id).map((child) => [child.id, child]));
  let place = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const alike = place && !place.id && place.nodeName === child.nodeName;
    const twin = child.id ? named.get(child.id) : alike && place;
    if (twin) morph(twin, child);
    if (twin && twin === place) place = place.nextSibling;
    else if (twin && old.moveBefore) old.moveBefore(twin, place); // unlike insertBefore, it keeps the focus
    else old.insertBefore(twin || child, place);
  }
  while (place) {
    const surplus = place;
    place = place.nextSibling;
    surplus.remove();
  }
}

export function toast(text, tone) {
  const note = Object.assign(document.createElement("p"), { className: `note ${tone}`, textContent: text });
  document.getElementById("toasts").replaceChildren(note);
  if (tone !== "bad") setTimeout(() => note.remove(), TOAST_MILLISECONDS);
}

const complaint = (page) => page.getElementById("complaint")?.textContent ?? page.body.textContent;
const UNREACHABLE = "There is no connection. Is belfry ui still running?";

async function refresh() {
  const turn = ++newest;
  let trouble = "";
  try {
    const response = await fetch(location.href);
    const page = await parsed(response);
    if (turn !== newest) return;
    if (response.ok) show(page);
    else trouble = complaint(page);
  } catch {
    trouble = UNREACHABLE;
  }
  const stale = document.getElementById("stale");
  const text = trouble && `This view is out of date. ${trouble}`;
  if (stale.textContent !== text) Object.assign(stale, { hidden: !trouble, textContent: text });
}

function show(page) {
  const root = document.documentElement;
  const atEnd = scrollY > 0 && root.scrollHeight - scrollY - innerHeight < 40;
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) morph(part, fresh);
  }
  if (atEnd && document.querySelector("[data-follow]")) scrollTo(0, root.scrollHeight);
}

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, POLL_MILLISECONDS);
}

const sending = new WeakSet();

async function send(form, button) {
  sending.add(form);
  try {
    const target = button?.hasAttribute("formaction") ? button.formAction : form.action;
    const response = await fetch(target, { method: "POST", body: new URLSearchParams(new FormData(form, button)) });
    const page = await parsed(response);
    if (!response.ok) return toast(complaint(page), "bad");
    toast(page.getElementById("notice")?.textContent ?? "Done.", "good");
    form.reset();
    if (form.elements.key) form.elements.key.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
    await refresh();
  } catch {
    toast(UNREACHABLE, "bad");
  } finally {
    sending.delete(form);
  }
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (menu.contains(except)) continue;
    if (menu.contains(document.activeElement)) menu.firstElementChild.focus();
    menu.open = false;
  }
}

addEventListener("submit", (event) => {
  const form = event.target;
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  if (!("inline" in form.dataset)) return;
  event.preventDefault();
  closeMenus(null);
  if (!sending.has(form)) send(form, event.submitter);
});
addEventListener("click", (event) => closeMenus(event.target));
addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeMenus(null);
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});

// A notice is about what was just done, so a reload is not to repeat it.
const notice = document.getElementById("notice");
if (notice) {
  const url = new URL(location);
  for (const name of ["done", "about"]) url.searchParams.delete(name);
  history.replaceState(null, "", url);
  notice.remove();
  toast(notice.textContent, "good");
}

const search = document.querySelector("form[role=search]");
search?.addEventListener("input", () => {
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(search))}`);
  refresh();
});

if (document.querySelector("[data-live]")) setTimeout(poll, POLL_MILLISECONDS);
