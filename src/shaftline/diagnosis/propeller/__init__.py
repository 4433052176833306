"""The detector that runs a trained model: a classifier, or a healthy-only one."""

from shaftline.diagnosis.propeller.detector import JudgedWindow, ModelDetector, diagnose_with
from shaftline.diagnosis.propeller.verdict import ModelDiagnosis

__all__ = ["JudgedWindow", "ModelDetector", "ModelDiagnosis", "diagnose_with"]
