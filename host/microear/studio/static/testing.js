// The test set's scores and its confusion matrix.

import { $, act, currentPage, h, studio, table } from "./page.js";
import { record } from "./recorder.js";

function confusionMatrix({ words, matrix }) {
  const cell = (count, right, total) => {
    const element = h("td", {}, count || "");
    if (count) element.style.background = `rgb(${right ? "15 139 141" : "200 70 61"} / ${0.15 + (0.45 * count) / total})`;
    return element;
  };
  const heading = (word) => h("th", {}, h("bdi", {}, word));
  return h("div", { className: "matrix" }, h("table", {},
    h("tr", {}, ["", ...words, "(none)"].map(heading)),
    matrix.map((row, said) => h("tr", {}, heading(words[said]),
      row.map((count, heard) => cell(count, said === heard, row.reduce((a, b) => a + b)))))));
}

function cards(outcome) {
  const rejections = Object.entries(outcome.rejections).map(([reason, count]) => [`rejected: ${reason}`, count]);
  const conditions = Object.entries(outcome.conditions).map(([name, [, right]]) => [name, right]);
  return [
    h("div", { className: "card" }, h("h2", {}, "The word said (rows) and the closest word (columns)"), confusionMatrix(outcome)),
    h("div", { className: "card" },
      h("h2", {}, `Scored on ${outcome.target}`), table(null, [...Object.entries(outcome.summary), ...rejections]),
      h("h2", {}, "Right in other conditions"), table(null, conditions)),
  ];
}

studio.views.push(({ outcomes, model, busy }) => {
  if (currentPage() !== "test") return;
  $("score").disabled = !model || busy.includes("test");
  $("test-outcome").replaceChildren(...(outcomes.test ? cards(outcomes.test) : []));
});

$("record-test").onclick = () => record({ part: "test", takes: Number($("test-takes").value) });
$("score").onclick = () => act("jobs/test", { on: $("test-on").value });
