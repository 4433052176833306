"""The papers' own tables, as {row: {column: value}}. Percentages are held as fractions."""

from collections.abc import Iterable, Sequence

from shaftline.papers.inverter_data import LABELS, PAPER_SNR_DB
from shaftline.simulation.thruster import CONDITIONS, PAPER_PWM_US

Cells = dict[str, dict[str, float]]

PROPELLER_TITLE = "Multi-Sensor Fault Diagnosis of Underwater Thruster Propeller Based on Deep Learning"
INVERTER_TITLE = (
    "Research on Fault Diagnosis of Six-Phase Propulsion Motor Drive Inverter for Marine Electric Propulsion System "
    "Based on Res-BiLSTM"
)
SPECTRUM_NETWORKS = ("cnn-current", "cnn-sound", "cnn-mixed", "cnn-stacked", "cnn-merged")
SEQUENCE_NETWORKS = ("lstm", "bilstm", "wavelet-cnn", "cnn-bilstm", "res-bilstm")
TABLE_5_SNR_DB = (25, 20, 19)


def _cells(rows: Iterable[str], columns: Sequence[object], *values: Sequence[float], whole: float = 100) -> Cells:
    return {
        row: {str(column): round(value / whole, 6) for column, value in zip(columns, line, strict=True)}
        for row, line in zip(rows, values, strict=True)
    }


PROPELLER_2 = _cells(
    SPECTRUM_NETWORKS,
    [*CONDITIONS, "average"],
    (96.25, 90.38, 87.63, 99.00, 93.32),
    (98.50, 86.88, 99.75, 99.75, 96.22),
    (99.06, 97.56, 95.00, 99.56, 97.80),
    (99.25, 99.00, 99.75, 99.88, 99.47),
    (100, 99.75, 99.75, 100, 99.88),
)
PROPELLER_3 = _cells(
    CONDITIONS,
    [*PAPER_PWM_US, "average"],
    (100, 100, 100, 100, 100, 100, 100, 100, 100),
    (100, 100, 100, 100, 98, 100, 100, 100, 99.75),
    (100, 100, 100, 100, 100, 98, 100, 100, 99.75),
    (100, 100, 100, 100, 100, 100, 100, 100, 100),
)
PROPELLER_4 = _cells(SPECTRUM_NETWORKS, ["seconds"], [0.0117], [0.0114], [0.0116], [0.0161], [0.0198], whole=1)

INVERTER_3 = _cells(
    SEQUENCE_NETWORKS,
    ["mean training accuracy", "mean training loss", "test accuracy"],
    (0.7632, 0.5153, 0.8707),
    (0.8049, 0.4322, 0.9219),
    (0.9260, 0.1931, 0.9645),
    (0.9338, 0.1777, 0.9773),
    (0.9802, 0.0554, 1.0),
    whole=1,
)
INVERTER_4 = _cells(
    SEQUENCE_NETWORKS,
    [f"{snr_db} dB" for snr_db in PAPER_SNR_DB],
    (86.65, 85.37, 84.66, 84.38),
    (90.48, 87.93, 87.64, 87.07),
    (95.31, 90.63, 87.78, 87.50),
    (97.44, 94.60, 93.61, 93.34),
    (98.58, 98.15, 96.02, 95.03),
)
INVERTER_5 = _cells(
    LABELS,
    [f"{snr_db} dB {score}" for snr_db in TABLE_5_SNR_DB for score in ("precision", "recall", "f1")],
    (100, 100, 100, 86.5, 100, 92.76, 72.1, 96.9, 82.68),
    (98, 100, 98.99, 89.7, 100, 94.57, 88.1, 100, 93.67),
    (93.2, 100, 96.48, 90.5, 99, 94.56, 92.2, 97.9, 94.96),
    (100, 100, 100, 100, 94.8, 97.33, 100, 92.7, 96.21),
    (100, 100, 100, 97.9, 99, 98.45, 97.9, 99, 98.45),
    (100, 100, 100, 100, 96.4, 98.17, 100, 94.8, 97.33),
    (100, 89.6, 94.51, 100, 85.4, 92.12, 100, 85.4, 92.12),
)
