// The filter bank's settings, its response, and what it costs on the board.

import { $, act, api, bars, currentPage, h, studio } from "./page.js";
import { clear, hue, line } from "./draw.js";

const SLIDERS = {
  bands: ["Bands", 1], low_hz: ["From, Hz", 10], high_hz: ["Up to, Hz", 50],
  width: ["Width of each band", 0.1], frame_ms: ["Frame, ms", 4],
};
const [FLOOR_DB, TOP_DB] = [-36, 3];
const inputs = new Map();
let measured = null;
let plots = 0;

function chosen() {
  const values = [...inputs].map(([name, input]) => [name, Number(input.value)]);
  return Object.fromEntries(values.filter(([name, value]) => value !== studio.state.bank[name][2]));
}

async function plot() {
  for (const input of inputs.values()) input.previousSibling.value = input.value;
  const number = ++plots;
  const { hz, db } = await api("response", chosen());
  if (number !== plots) return;
  const canvas = $("response");
  const pen = Object.assign(canvas.getContext("2d"), { font: "20px system-ui" });
  clear(canvas);
  db.forEach((band, n) => line(canvas, band, FLOOR_DB, TOP_DB, hue(n, db.length), 3));
  pen.clearRect(0, canvas.height - 34, canvas.width, 34);
  pen.fillStyle = getComputedStyle($("status")).color;
  for (let level = 0; level > FLOOR_DB; level -= 10) {
    line(canvas, [level, level], FLOOR_DB, TOP_DB, "#8884", 1);
    pen.fillText(`${level} dB`, canvas.width - 70, (canvas.height * (TOP_DB - level)) / (TOP_DB - FLOOR_DB) - 6);
  }
  for (let hertz = 500; hertz < hz.at(-1); hertz += 500) {
    pen.fillText(`${hertz} Hz`, (canvas.width * hz.indexOf(hertz)) / (hz.length - 1) - 38, canvas.height - 8);
  }
}

function makeSliders({ bank, settings }) {
  for (const [name, [label, step]] of Object.entries(SLIDERS)) {
    const [min, max, usual] = bank[name];
    const onchange = () => act("settings", { bank: chosen() });
    inputs.set(name, h("input", { type: "range", name, min, max, step, value: settings.bank[name] ?? usual, oninput: plot, onchange }));
    $("bank").append(h("label", {}, label, h("output"), inputs.get(name)));
  }
  plot();
}

function showCost(cost, board) {
  const memory = (label, used, room) => [label, used / (room ?? Infinity), used == null ? "unknown" : `${used.toLocaleString()} B`];
  const cpu = cost.cpu_percent;
  return [
    h("div", { className: "bars" }, bars([
      ["CPU", cpu / 100, cpu == null ? "not measured" : `${cpu.toFixed(1)}%`],
      memory("RAM", cost.ram_bytes, board.ram_bytes),
      memory("Flash", cost.flash_bytes, board.flash_bytes),
    ])),
    h("p", { className: "hint" }, `For a ${cost.kind} model of ${cost.words} words. Method: ${cost.how}`),
  ];
}

studio.views.push((state) => {
  if (currentPage() !== "filters") return;
  const { settings, words, boards, model, outcomes: { cost } } = state;
  if (!inputs.size) makeSliders(state);
  $("cost-title").textContent = `On the ${boards[settings.board].title}`;
  $("cost").classList.toggle("busy", state.busy.includes("cost"));
  $("cost").replaceChildren(...(cost ? showCost(cost, boards[cost.board]) : [state.errors.cost ? "" : "Measuring…"]));
  const wanted = JSON.stringify([settings.bank, settings.board, words.length, model?.kind]);
  if (wanted !== measured) {
    measured = wanted;
    act("jobs/cost");
  }
});

$("default-bank").onclick = () => {
  for (const [name, input] of inputs) input.value = studio.state.bank[name][2];
  return Promise.all([plot(), act("settings", { bank: {} })]);
};
