// Shows the fields that apply, and asks the operator what the form would come to.
import { morph, parsed, toast } from "./live.js";

const PAUSE_MILLISECONDS = 250;
const form = document.getElementById("editor");
let timer;
let newest = 0;

// data-when="type=event&event=a|b" holds if each field named has one of its values.
function showWhatApplies() {
  for (const part of form.querySelectorAll("[data-when]")) {
    const conditions = [...new URLSearchParams(part.dataset.when)];
    part.hidden = !conditions.every(([name, values]) => values.split("|").includes(form.elements[name].value));
  }
  document.getElementById("shell-warning").hidden = !form.querySelector("[data-shell]:checked");
}

async function preview() {
  const turn = ++newest;
  const response = await fetch(form.dataset.preview, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  const fresh = (await parsed(response)).getElementById("preview");
  if (fresh && turn === newest) morph(document.getElementById("preview"), fresh);
}

form.addEventListener("input", () => {
  showWhatApplies();
  clearTimeout(timer);
  timer = setTimeout(preview, PAUSE_MILLISECONDS);
});

document.getElementById("copy").addEventListener("click", async () => {
  try {
    // What was typed a moment ago may not be in the preview yet.
    if (timer) await preview();
    await navigator.clipboard.writeText(document.getElementById("yaml").textContent);
    toast("Copied as YAML.", "good");
  } catch {
    getSelection().selectAllChildren(document.getElementById("yaml"));
    toast("The YAML could not be copied. It is selected, so that you can copy it yourself.", "warn");
  }
});

showWhatApplies();
form.querySelector("[aria-invalid]")?.focus();
