// Using a microphone. The server does the listening; the page only brings it the audio.

import { api } from "./page.js";

const PAUSE_MS = 60;
let current = Promise.resolve();
let sessions = 0;

async function openMicrophone() {
  // A browser's voice processing changes words in ways that a board's microphone does not.
  const raw = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio: raw }).catch((error) => {
    throw new Error(`The microphone cannot be used (${error.message}). Plug one in, and allow it in the address bar.`);
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule("/static/tap.js");
  const tap = new AudioWorkletNode(context, "tap", { channelCount: 1, channelCountMode: "explicit" });
  const waiting = [];
  tap.port.onmessage = (event) => waiting.push(event.data);
  context.createMediaStreamSource(stream).connect(tap).connect(context.destination);
  const close = () => {
    stream.getTracks().forEach((track) => track.stop());
    context.close();
  };
  return { rate: context.sampleRate, waiting, close };
}

async function run(path, request, show, wanted) {
  const microphone = request.source === "browser" ? await openMicrophone() : null;
  try {
    await api(path, { ...request, rate: microphone?.rate ?? 8000 });
    for (;;) {
      if (!wanted()) await api("session/stop", {});
      const view = await api("session", new Blob(microphone?.waiting.splice(0) ?? []));
      show(view);
      if (view.error) throw new Error(view.error);
      if (!view.running || !wanted()) return view;
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
  } finally {
    microphone?.close();
  }
}

export function stopSession() {
  sessions += 1;
}

// Ends any other session first. Resolves with the last view.
export function runSession(path, request, show) {
  const number = ++sessions;
  current = current.catch(() => {}).then(() => run(path, request, show, () => number === sessions));
  return current;
}
