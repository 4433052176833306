// Asks the monitor for its state twice a second, and shows it.
import { drawTrend } from "./charts.js";
import { button, drawSignals, element, evidenceParts, figure, note, signalFigures, standingOf, table, when } from "./parts.js";

const PERIOD_MS = 500, PATIENCE_MS = 4000, PAGE_OF_ALARMS = 50;
const TONES = { fault: "fault", doubt: "doubt", source: "doubt", "no signal": "doubt", undetermined: "doubt" };
const $ = (id) => document.getElementById(id);

let state, chosen, answeredAt, trend = 0, past = [];

async function ask(path, method = "GET") {
  const headers = { "x-shaftline": "1", authorization: `Bearer ${localStorage.token ?? ""}` };
  const response = await fetch(`api/${path}`, { method, headers, signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw Object.assign(new Error(response.statusText), { status: response.status });
  return response;
}
const askJson = async (path) => (await ask(path)).json();

// Elements are replaced only when what they show changes, so that a button is never swapped under a finger.
function show(holder, content, build) {
  const key = JSON.stringify(content);
  if (holder.shown !== key) holder.replaceChildren(...build());
  holder.shown = key;
}

async function acknowledge(alarms) {
  for (const alarm of alarms) await ask(`alarms/${alarm.id}/acknowledge`, "POST");
  await refresh();
}

function showSummary() {
  const active = state.alarms.filter((alarm) => alarm.active);
  const unwell = state.assets.filter((asset) => TONES[asset.state]);
  const counts = [
    active.length && `${active.length} active alarm${active.length > 1 ? "s" : ""}`,
    state.alarms.length > active.length && `${state.alarms.length - active.length} cleared, not acknowledged`,
    !active.length && unwell.length && `${unwell.length} not judged`,
  ].filter(Boolean);
  $("summary").textContent = counts.join(" · ") || "No alarms";
  $("summary").className = active.some((alarm) => alarm.kind === "fault") ? "fault" : counts.length ? "doubt" : "";
  $("vessel").textContent = state.vessel;
  document.title = `${state.alarms.length ? `(${state.alarms.length}) ` : ""}${state.vessel} · shaftline`;
  $("troubles").textContent = state.troubles.join(" · ");
  $("troubles").hidden = !state.troubles.length;
}

function showStanding() {
  const unseen = state.alarms.filter((alarm) => !alarm.acknowledged_at);
  const rank = (alarm) => 4 * !alarm.acknowledged_at + 2 * alarm.active + (alarm.kind === "fault");
  const row = (alarm) =>
    element("div", { className: `alarm ${TONES[alarm.kind]} ${alarm.active && !alarm.acknowledged_at ? "urgent" : ""}` },
      element("div", {},
        element("strong", {}, `${alarm.asset}: ${alarm.alarm}`),
        element("span", { className: "note" }, `${when(alarm.raised_at)} · ${standingOf(alarm)}`),
        element("p", {}, alarm.reason)),
      button("Evidence", () => openRecord(alarm.id)),
      !alarm.acknowledged_at && button("Acknowledge", () => acknowledge([alarm])));
  show($("standing"), state.alarms, () => [
    ...[...state.alarms].sort((a, b) => rank(b) - rank(a) || b.id - a.id).map(row),
    ...(unseen.length > 2 ? [button(`Acknowledge all ${unseen.length}`, () => acknowledge(unseen))] : []),
  ]);
}

// Until the operator chooses, the asset in view is the first with a fault.
const inView = () =>
  state.assets.find(({ asset }) => asset === chosen) ?? state.assets.find((one) => one.state === "fault") ?? state.assets[0];

function showAssets() {
  const viewed = inView().asset;
  const tile = ({ asset, kind, state: its }) =>
    element("button",
      { className: `asset ${TONES[its] ?? ""}`, ariaPressed: asset === viewed, onclick: () => ((chosen = asset), refresh()) },
      element("strong", {}, asset),
      element("span", {}, `${kind} · ${its}`));
  show($("assets"), [viewed, state.assets.map((one) => [one.asset, one.state])], () => state.assets.map(tile));
}

async function showDetail() {
  const { asset, reason } = inView(), view = await askJson(`assets/${encodeURIComponent(asset)}`);
  if (asset !== inView().asset) return;
  $("detail-name").textContent = asset;
  $("detail-reason").textContent = `${reason}${view.source && ` Source: ${view.source}.`}`;
  const other = () => button(trend ? "Show 10 min" : "Show 24 h", () => ((trend = 1 - trend), refresh()));
  show($("detail-plots"), [view.signals.length, trend], () => [...signalFigures(view.signals), figure("Health", other())]);
  drawSignals($("detail-plots"), view.signals);
  drawTrend($("detail-plots").lastChild.lastChild, view.trends[trend], view.health_means);
  show($("detail-evidence"), view.evidence, () => evidenceParts(view.evidence));
}

async function showHistory(older = false) {
  const page = await askJson(older ? `alarms?before=${past.at(-1).id}` : "alarms");
  past = older ? [...past, ...page] : page;
  $("older").hidden = page.length < PAGE_OF_ALARMS;
  const cells = (alarm) =>
    [when(alarm.raised_at), alarm.asset, alarm.alarm, standingOf(alarm), button("Evidence", () => openRecord(alarm.id))];
  show($("history"), past, () => [
    past.length ? table(["Raised", "Asset", "Alarm", "State", ""], past.map(cells)) : note("No alarm has been raised."),
  ]);
}

async function openRecord(id) {
  const alarm = await askJson(`alarms/${id}`);
  const times = [["Raised", alarm.raised_at], ["acknowledged", alarm.acknowledged_at], ["cleared", alarm.cleared_at]];
  const plots = element("div", { className: "plots" }, ...signalFigures(alarm.signals));
  $("record-body").replaceChildren(
    element("h2", {}, `${alarm.asset}: ${alarm.alarm}`),
    element("p", {}, alarm.reason),
    note(`${times.filter(([, time]) => time).map(([what, time]) => `${what} ${when(time)}`).join(", ")}. ` +
      `Onset at ${alarm.onset_s.toFixed(4)} s, decided at ${alarm.at_s.toFixed(4)} s` +
      `${alarm.evidence.source ? `, in ${alarm.evidence.source}` : ""}.`),
    plots,
    element("div", { className: "evidence" }, ...evidenceParts(alarm.evidence)),
    alarm.signals.length ? button("Download the waveform", () => download(id)) : note("No waveform is kept."));
  $("record").showModal();
  drawSignals(plots, alarm.signals, alarm);
}

async function download(id) {
  const href = URL.createObjectURL(await (await ask(`alarms/${id}/waveform.npz`)).blob());
  element("a", { href, download: `alarm-${id}.npz` }).click();
}

async function refresh() {
  let failure;
  try {
    state = await askJson("state");
    answeredAt = Date.now();
    document.querySelector("main").hidden = false;
    showSummary();
    showStanding();
    showAssets();
    await showDetail();
    if ($("history").change !== state.change) await showHistory();
    $("history").change = state.change;
  } catch (error) {
    failure = error;
  }
  $("login").hidden = failure?.status !== 401;
  $("lost").hidden = !failure || !$("login").hidden;
  document.body.classList.toggle("stale", Boolean(failure));
  if (!failure) return;
  $("summary").textContent = "Not connected";
  document.title = "Not connected · shaftline";
  $("lost").textContent = `No answer from the monitor${answeredAt ? ` since ${when(answeredAt)}. What is shown is old` : ""}.`;
}

$("close").onclick = () => $("record").close();
$("older").onclick = () => showHistory(true);
$("login").onsubmit = (event) => {
  event.preventDefault();
  localStorage.token = $("token").value.replace(/[^!-~]/g, "");
  $("login").reset();
  refresh();
};
for (;;) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, PERIOD_MS));
}
