// The live view: oscilloscope, bands, scores, and what was heard.

import { $, bars, currentPage, h } from "./page.js";
import { clear, line, paint } from "./draw.js";
import { runSession, stopSession } from "./session.js";

const FRAMES = 200;
const DEPTH = 64; // eighths of an octave below the loudest band
const QUIETEST_TOP = 110; // so that a quiet room stays dark
let listening = 0;

function showSignal({ scope, frames, health }) {
  clear($("scope"));
  line($("scope"), [512, 512], 0, 1023, "#2b3a52");
  line($("scope"), scope, 0, 1023, "#5fd4d0");
  if (frames.length) {
    const levels = [...Array((FRAMES - frames.length) * frames[0].length).fill(0), ...frames.flat()];
    const top = Math.max(QUIETEST_TOP, ...levels);
    paint($("bands"), levels.map((level) => (255 * (level - top + DEPTH)) / DEPTH), FRAMES);
  }
  if (!health) return;
  const load = health.cpu_percent === null ? "" : ` · CPU ${health.cpu_percent.toFixed(0)}% · ${health.overruns} overruns`;
  $("health").textContent = `Samples from ${health.lowest} to ${health.highest}, of 1023${load}`;
}

function show(view) {
  const { words, scores, heard } = view;
  showSignal(view);
  const [low, high] = [Math.min(...scores), Math.max(...scores)];
  $("scores").replaceChildren(...bars(scores.map((score, n) => [words[n], (score - low) / (high - low), score])));
  $("heard").textContent = heard[0]?.word ?? "…";
  $("history").replaceChildren(...heard.slice(0, 6).map(({ word, best, reason, at }) =>
    h("li", { className: word === null ? "hint" : "good" }, `${at.toFixed(1)} s: `,
      word ?? `rejected, ${reason}${best === null ? "" : ` (closest: ${best})`}`)));
  $("live-message").textContent = view.health?.advice ?? (view.hearing ? view.message : "Connecting…");
}

async function listen() {
  listening += 1;
  $("listen").textContent = "Stop";
  const request = { source: $("live-source").value, sensitivity: Number($("sensitivity").value) };
  $("scope-title").textContent = request.source === "onboard" ? "The range of the board's samples" : "Oscilloscope";
  await runSession("listen", request, show).finally(() => {
    listening -= 1;
    if (listening) return;
    $("listen").textContent = "Listen";
    $("live-message").textContent = "";
  });
}

$("listen").onclick = () => (listening ? stopSession() : listen());
$("sensitivity").oninput = () => ($("sensitivity-shown").value = $("sensitivity").value);
$("sensitivity").onchange = $("live-source").onchange = () => (listening ? listen() : undefined);
addEventListener("hashchange", () => listening && currentPage() !== "live" && stopSession());
