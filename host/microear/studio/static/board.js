// Choosing a board, building for it and deploying to it.

import { $, act, api, currentPage, h, studio } from "./page.js";

function deployHint(model, board) {
  const replaces = board.family === "avr" ? " It replaces the sketch that is on the board." : "";
  if (!model) return `There is no model yet, so this installs a stand-in that lets you record through the board's microphone.${replaces}`;
  const stale = model.stale ? " The takes or settings have changed since training: press Train first." : "";
  return `Install the model and start the board listening.${replaces}${stale}`;
}

studio.views.push(({ boards, settings, model, busy, outcomes }) => {
  if (!$("boards").length) {
    $("boards").append(...Object.values(boards).map((board) => h("option", { value: board.name }, board.title)));
  }
  if (currentPage() !== "board") return;
  $("pin").placeholder = boards[settings.board].microphone_pin ?? "";
  $("deploy-hint").textContent = deployHint(model, boards[settings.board]);
  $("deploy").disabled = busy.includes("deploy");
  $("build").disabled = !model || busy.includes("build");
  for (const job of ["build", "deploy"]) $(`${job}-outcome`).textContent = outcomes[job] ?? "";
});

document.querySelector("[data-setting=port]").onfocus = async () => {
  const { ports } = await api("ports");
  $("ports").replaceChildren(...ports.map(([value, description]) => h("option", { value }, description)));
};
for (const job of ["build", "deploy"]) $(job).onclick = () => act(`jobs/${job}`);
