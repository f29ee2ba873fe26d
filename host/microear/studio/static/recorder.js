// The prompter: shows a word, and moves on when the server has saved the take.

import { $, NOISE, UNKNOWN, act, api, nameOf, studio } from "./page.js";
import { runSession, stopSession } from "./session.js";

function wording({ hearing, prompt }) {
  if (!hearing) return ["Opening the microphone", "…"];
  if (prompt === UNKNOWN) return ["Say something that should be ignored, different each time", "any other word"];
  if (prompt === NOISE) return ["Stay quiet for ten seconds", "shh…"];
  return ["Say it once, as you would to the board, then pause", prompt ?? "✓"];
}

function show(view) {
  const { saved, left, last, peak, message } = view;
  [$("instruction").textContent, $("prompt").textContent] = wording(view);
  Object.assign($("progress"), { max: saved + left || 1, value: saved });
  $("level").value = Math.max(20 * Math.log10(peak || 1e-3), $("level").value - 4);
  $("saved").textContent = saved ? `Saved “${nameOf(last)}”: ${saved} done, ${left} to go` : "";
  $("advice").textContent = message;
  $("again").disabled = !saved;
}

export async function record(request) {
  show({ hearing: false, saved: 0, left: 1, message: "" });
  $("recorder").showModal();
  const view = await runSession("record", { ...request, source: $("source").value }, show)
    .finally(() => $("recorder").close());
  // A network takes minutes, so it waits to be asked for.
  const quick = studio.state.model?.kind !== "net";
  if (view.saved && !view.left && request.part === "train" && quick) await act("jobs/train");
}

$("recorder").onclose = stopSession;
$("stop").onclick = () => $("recorder").close();
$("skip").onclick = () => api("session/skip", {});
$("again").onclick = () => api("session/again", {});
