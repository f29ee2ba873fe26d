import { $, act, currentPage, render, report, studio, sync } from "./page.js";
import "./grid.js";
import "./recorder.js";
import "./testing.js";
import "./live.js";
import "./filters.js";
import "./board.js";

const DOING = {
  train: "Training…", test: "Scoring…", cost: "Measuring…", build: "Building…",
  deploy: "Deploying…", review: "Looking at the takes…", refresh: "Reading the folder…",
};
const settingInputs = document.querySelectorAll("[data-setting]");

function describe(model) {
  if (!model) return "No model yet";
  return model.stale ? "Changed since training" : `Trained: ${model.words.length} words, ${model.kind}`;
}

studio.views.push(({ busy, model, takes, errors, settings, folder }) => {
  $("status").textContent = busy.length ? DOING[busy[0]] : describe(model);
  $("status").classList.toggle("busy", busy.length > 0);
  $("train").disabled = busy.includes("train") || !takes.length;
  $("train").classList.toggle("primary", takes.length > 0 && (!model || model.stale));
  $("folder").textContent = `Everything is saved in ${folder}`;
  for (const job in DOING) report(job, errors[job] ?? "");
  for (const input of settingInputs) {
    if (input !== document.activeElement) input.value = settings[input.dataset.setting];
  }
});

for (const input of settingInputs) {
  input.onchange = () => act("settings", {
    [input.dataset.setting]: input.type === "number" ? Number(input.value) : input.value.trim(),
  });
}
$("train").onclick = () => act("jobs/train");

function showPage() {
  for (const section of document.querySelectorAll("[data-page]")) {
    section.hidden = section.dataset.page !== currentPage();
  }
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${currentPage()}`;
  }
  render();
}

async function keepInStep() {
  await sync().then(() => report("server", ""), (error) => report("server", error.message));
  setTimeout(keepInStep, 300);
}

addEventListener("unhandledrejection", (event) => report("page", event.reason.message));
addEventListener("click", () => report("page", ""), true);
addEventListener("hashchange", showPage);
addEventListener("focus", () => act("refresh"));
showPage();
keepInStep();
act("refresh");
