// Line charts on a canvas. Colours are Okabe and Ito's, as in the reports.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#56b4e9", "#cc79a7", "#7a7a7a"];
const LEFT = 44, RIGHT = 8, TOP = 16, BOTTOM = 18;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
const brief = (value) => String(Number(value.toPrecision(3)));

function ticks(low, high) {
  const rough = (high - low) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.ceil(low / step), count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, k) => Number(((first + k) * step).toPrecision(12)));
}

// Each lane has a vertical scale of its own. A line is a list of [x, y], with null for a break.
function draw(canvas, { lanes, from, to, marks, label, events = [] }) {
  const { clientWidth: width, clientHeight: height } = canvas, pen = canvas.getContext("2d");
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  if (!(to > from)) return;
  const x = (value) => LEFT + ((value - from) / (to - from)) * (width - LEFT - RIGHT);
  const write = (text, left, top, align, ink = colour("--dim")) => {
    [pen.fillStyle, pen.textAlign] = [ink, align];
    pen.fillText(text, left, top);
  };
  const rule = (left, top, across, down, ink = colour("--rule")) => {
    pen.fillStyle = ink;
    pen.fillRect(left, top, across, down);
  };
  for (const mark of marks ?? ticks(from, to)) {
    rule(x(mark), TOP, 1, height - TOP - BOTTOM);
    write(label(mark), x(mark), height - 4, x(mark) > width - 30 ? "right" : "center");
  }
  const share = (height - BOTTOM) / lanes.length;
  let number = 0;
  lanes.forEach(({ lines, unit, range }, lane) => {
    const values = lines.flatMap((line) => line.points.filter(Boolean).map((point) => point[1]));
    const [low, high] = range ?? [Math.min(...values), Math.max(...values)];
    const top = lane * share + TOP, y = (value) => top + (share - TOP) * (1 - (value - low) / (high - low || 1));
    for (const level of new Set([low, high])) {
      rule(LEFT, y(level), width - LEFT - RIGHT, 1);
      write(brief(level), LEFT - 4, y(level) + 4, "right");
    }
    let left = LEFT;
    for (const { name, points } of lines) {
      pen.strokeStyle = COLOURS[number++ % COLOURS.length];
      [pen.lineWidth, pen.lineCap, pen.lineJoin] = [range?.[1] === 1 ? 2 : 1, "round", "round"];
      pen.beginPath();
      points.forEach((point, k) => {
        if (point && !points[k - 1]) pen.moveTo(x(point[0]) - 0.01, y(point[1]));
        if (point) pen.lineTo(x(point[0]), y(point[1]));
      });
      pen.stroke();
      write(name, left, top - 5, "left", pen.strokeStyle);
      left += pen.measureText(name).width + 8;
    }
    write(unit, left, top - 5, "left");
  });
  for (const [name, at, align] of events.filter(([, at]) => at >= from && at <= to)) {
    rule(x(at), TOP, 1.5, height - TOP - BOTTOM, colour("--fault"));
    const left = align === "left" ? Math.min(x(at) + 3, width - pen.measureText(name).width) : x(at) - 3;
    write(name, left, TOP - 5, align, colour("--fault"));
  }
}

export function drawWaveform(canvas, { times_s: times, channels }, alarm) {
  const lanes = new Map();
  for (const { name, unit, low, high } of channels) {
    const key = unit || (/^[ABCXYZ]$/.test(name) ? "" : name);
    if (!lanes.has(key)) lanes.set(key, { unit: unit && `(${unit})`, lines: [] });
    lanes.get(key).lines.push({ name, points: times.flatMap((time, k) => [[time, low[k]], [time, high[k]]]) });
  }
  const [from, to] = [times[0], times.at(-1)];
  const events = alarm ? [["onset", alarm.onset_s, "right"], ["decided", alarm.at_s, "left"]] : [];
  const marks = to > from && !alarm ? ticks(from - to, 0).map((age) => to + age) : undefined;
  const label = (time) => `${alarm ? time : brief(Number((time - to).toFixed(6)))} s`;
  draw(canvas, { lanes: [...lanes.values()].slice(0, 4), from, to, marks, label, events });
}

export function drawSpectrum(canvas, { hz, channels }) {
  const places = hz.map(Math.log10), [from, to] = [places[0], places.at(-1)];
  const lines = channels.map(({ name, db }) => ({ name, points: db.map((level, k) => [places[k], level]) }));
  const marks = [-2, -1, 0, 1, 2, 3, 4, 5, 6].filter((power) => power >= from && power <= to);
  const label = (power) => (power < 3 ? `${10 ** power} Hz` : `${10 ** (power - 3)} kHz`);
  draw(canvas, { lanes: [{ lines, unit: "(dB under the tallest line)", range: [-100, 0] }], from, to, marks, label });
}

export function drawTrend(canvas, { span_s: span, points }, means) {
  const [unit, seconds] = span * points.length > 7200 ? ["h", 3600] : ["min", 60];
  const age = (k) => ((k + 1 - points.length) * span) / seconds;
  const lines = [{ name: "", points: points.map((value, k) => (value === null ? null : [age(k), value])) }];
  const label = (time) => (time ? `${time} ${unit}` : "now");
  draw(canvas, { lanes: [{ lines, unit: means, range: [0, 1] }], from: age(0), to: 0, label });
}
