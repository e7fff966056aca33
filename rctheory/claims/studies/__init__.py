"""Measurements that say how well the claims hold, and where."""

from rctheory.claims.studies import capacity, conditioning, smoothness, thresholds

STUDIES = {
    study.id: study for study in (smoothness.STUDY, thresholds.STUDY, conditioning.STUDY, capacity.STUDY)
}
