// Pieces of the page. Text is only ever added as text, so that a name or a label cannot become markup.
import { drawSpectrum, drawWaveform } from "./charts.js";

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const button = (text, onclick) => element("button", { onclick }, text);
export const note = (text) => element("p", { className: "note" }, text);
export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
export const figure = (...caption) => element("figure", {}, element("figcaption", {}, ...caption), element("canvas"));

export function table(headings, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, row("th", headings), ...rows.map((cells) => row("td", cells)));
}

export function standingOf(alarm) {
  const seen = alarm.acknowledged_at ? "acknowledged" : alarm.standing ? "not acknowledged" : "raised again";
  return `${alarm.active ? "active" : "cleared"}, ${seen}${alarm.count > 1 ? ` (${alarm.count} times)` : ""}`;
}

export const signalFigures = (signals) => signals.flatMap(() => [figure("Waveform"), figure("Spectrum")]);

export function drawSignals(holder, signals, alarm) {
  const canvases = holder.querySelectorAll("canvas");
  signals.forEach(({ waveform, spectrum }, k) => {
    drawWaveform(canvases[2 * k], waveform, alarm);
    drawSpectrum(canvases[2 * k + 1], spectrum);
  });
}

export function evidenceParts({ bridge, advice, decided_by: reasons, running, model, simulated_model: simulated }) {
  const percent = (share) => `${Math.round(100 * share)} %`;
  const figures = (one) => [percent(one.torque_pu), percent(one.shaft_speed_pu), `${one.copper_loss_pu.toFixed(2)}×`];
  const rows = advice?.strategies.map((one) => [one.name, ...figures(one), one.means]);
  const diagram = bridge && new DOMParser().parseFromString(bridge, "image/svg+xml").documentElement;
  return [
    diagram && element("div", {}, diagram),
    advice && element("div", {},
      element("h2", {}, "Recovery advice"),
      element("p", {}, advice.summary),
      rows.length && table(["Strategy", "Torque", "Speed", "Copper loss", ""], rows)),
    model && element("div", {},
      reasons.length && element("p", {}, `Decided mostly by ${reasons.join("; ")}.`),
      running?.length && element("p", {}, `Running: ${running.join(", ")}.`),
      note(`Model: ${model}${simulated ? ", trained on simulated recordings only" : ""}`)),
  ].filter(Boolean);
}
