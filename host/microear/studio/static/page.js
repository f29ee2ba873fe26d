// Building the page and talking to the server. Users' words only ever become text nodes.

export const $ = (id) => document.getElementById(id);
export const UNKNOWN = "_unknown_";
export const NOISE = "_background_noise_";

export function nameOf(word) {
  if (word === UNKNOWN) return "Other words";
  return word === NOISE ? "Room noise" : word;
}

export function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export function table(heading, rows) {
  const line = ([first, ...rest], tag) =>
    h("tr", {}, h("th", {}, first), rest.map((cell) => h(tag, {}, cell)));
  return h("table", {}, heading && line(heading, "th"), rows.map((row) => line(row, "td")));
}

// Rows of [label, share from 0 to 1, text].
export function bars(rows) {
  return rows.flatMap(([label, share, text]) => [
    h("bdi", {}, label),
    h("progress", { value: Math.max(0, share) || 0, ariaLabel: label }),
    h("span", {}, text),
  ]);
}

async function send(path, body) {
  const binary = body instanceof Blob;
  const options = body === undefined ? {} : {
    method: "POST",
    headers: { "Content-Type": binary ? "application/octet-stream" : "application/json" },
    body: binary ? body : JSON.stringify(body),
  };
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error("The studio has stopped. Start it again: every saved take is in the folder.");
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Changes go in order: a deploy must not overtake the port that was typed just before it.
let lastChange = Promise.resolve();
export function api(path, body) {
  if (body === undefined || body instanceof Blob) return send(path, body);
  const answer = lastChange.then(() => send(path, body));
  lastChange = answer.catch(() => {});
  return answer;
}

export const studio = { state: null, views: [] };

export async function sync() {
  const state = await api(`state?since=${studio.state?.revision ?? 0}`);
  if (state.revision > (studio.state?.revision ?? 0)) {
    studio.state = state;
    render();
  }
}

export function render() {
  if (studio.state) studio.views.forEach((view) => view(studio.state));
}

export async function act(path, body = {}) {
  await api(path, body);
  await sync();
}

export const currentPage = () => location.hash.slice(1) || "takes";

// One message for each topic; an empty one takes it away.
const problems = new Map();
export function report(topic, message) {
  if ((problems.get(topic)?.message ?? "") === message) return;
  problems.get(topic)?.card.remove();
  problems.delete(topic);
  if (!message) return;
  const dismiss = () => (topic === "page" ? report(topic, "") : card.remove());
  const card = h("div", { className: "card row" },
    h("span", { className: "grow" }, message), h("button", { onclick: dismiss }, "Dismiss"));
  problems.set(topic, { message, card });
  $("problems").append(card);
}
