"""The report on a simulated drive that heals itself."""

from matplotlib.figure import Figure

from shaftline.channels import phase_currents
from shaftline.healing.loop import HealedRun
from shaftline.healing.stages import stages
from shaftline.reports.drive import CYCLES_AFTER, CYCLES_BEFORE, section
from shaftline.reports.drive_plots import draw_currents, draw_marks, excerpt
from shaftline.reports.page import render, styled
from shaftline.reports.terminal import healing_story


def render_healing(run: HealedRun) -> str:
    part = section(run.diagnosis, phase_currents(run.unhealed))
    return render("healing.html", part=part, story=healing_story(run), figure=healing_figure(run), stages=stages(run))


@styled
def healing_figure(run: HealedRun) -> Figure:
    """Both sets' currents and the torque, around the faults, beside the torque of the drive left alone."""
    marks = [(at_s, f"{switch} opens") for switch, at_s in run.drive.open_at_s.items()]
    marks += [(change.at_s, change.strategy.name) for change in run.changes if change.strategy]
    times_s, frequency_hz = [at_s for at_s, _ in marks if at_s < run.recording.duration_s], run.diagnosis.frequency_hz
    from_s, to_s = 0.0, run.recording.duration_s
    if times_s and frequency_hz:
        from_s, to_s = min(times_s) - CYCLES_BEFORE / frequency_hz, max(times_s) + CYCLES_AFTER / frequency_hz

    figure, shown = Figure(figsize=(10, 6)), excerpt(phase_currents(run.recording), from_s, to_s)
    *panels, torque = figure.subplots(3, sharex=True)
    for axes, phases in zip(panels, shown.sets, strict=True):
        draw_currents(axes, shown, phases, [(at_s, "") for at_s, _ in marks])
    for trace, colour, label in ((run.unhealed_trace, "#a0a8b0", "unhealed"), (run.trace, "#000000", "healed")):
        within = (trace.time_s >= from_s) & (trace.time_s <= to_s)
        torque.plot(trace.time_s[within], trace.torque_nm[within], color=colour, label=label)
    torque.set(xlabel="Time (s)", ylabel="Torque (N·m)")
    torque.legend(loc="upper left", bbox_to_anchor=(1, 1))
    torque.margins(x=0, y=0.3)
    draw_marks(torque, marks)
    return figure
