"""The certificate of a proof on an invariant set: its inputs, its lemmas, its readout and its claim."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rctheory.proof.attractor import bounds, lemma, verdicts
from rctheory.proof.attractor.knowledge import linear_in_a_box
from rctheory.proof.attractor.lemma import Lemma
from rctheory.proof.attractor.recall import Recall
from rctheory.proof.attractor.survey import MOST_DELAYS, MOST_INPUTS
from rctheory.proof.attractor.verdicts import Resolution
from rctheory.proof.attractor.window import Observed
from rctheory.proof.budget import Budget
from rctheory.proof.envelope import Certificate, RejectedCertificate
from rctheory.proof.inputs import read_inputs, stored_inputs
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array, positive_number, real_array, whole_number


@dataclass(frozen=True, eq=False)
class ResolutionCertificate(Certificate):
    """The claim dist(m, m′) ≤ gain·‖x − x′‖ + resolution. The resolution is 0 for an embedding."""

    kind = "resolution"
    f: Synchronization
    scales: Array
    """What each input is multiplied by before the lemmas and the readout speak of it."""
    lemmas: tuple[Lemma, ...]
    readout: Array
    gain: float
    resolution: float

    def __repr__(self) -> str:
        return f"<Certificate for {self.f.system.name}, at resolution {self.resolution:g}>"

    def content(self) -> dict[str, Any]:
        return stored_inputs(self.f) | {
            "gain": self.gain,
            "resolution": self.resolution,
            "delays": self.lemmas[0].question.length,
            "scales": self.scales.tolist(),
            "readout": self.readout.tolist(),
            "lemmas": [each.content() for each in self.lemmas],
        }

    @classmethod
    def from_content(cls, data: Mapping[str, Any]) -> ResolutionCertificate:
        questions = bounds.questions(whole_number("delays", data["delays"]), exact=data["resolution"] == 0)
        if len(data["lemmas"]) != len(questions):
            raise RejectedCertificate(f"its claim needs {len(questions)} lemmas about the system")
        lemmas = tuple(map(Lemma.from_content, questions, data["lemmas"]))
        scales, readout = real_array("scales", data["scales"]), real_array("readout", data["readout"])
        gain, resolution = (float(real_array(name, data[name], ndim=0)) for name in ("gain", "resolution"))
        certificate = cls(read_inputs(data), scales, lemmas, readout, gain, resolution)
        certificate.validate()
        return certificate

    def validate(self) -> None:
        """Refuse whatever the argument for soundness takes for granted."""
        try:
            reservoir = linear_in_a_box(self.f)
            most = min(MOST_DELAYS, MOST_INPUTS // reservoir.inputs)
            d = whole_number("delays", self.lemmas[0].question.length if self.lemmas else 0, most=most)
            positive_number("gain", self.gain)
            if self.resolution != 0:
                positive_number("resolution", self.resolution)
            scales, readout = real_array("scales", self.scales), real_array("readout", self.readout)
        except (ValueError, TypeError) as error:
            raise RejectedCertificate(str(error)) from None
        if [each.question for each in self.lemmas] != bounds.questions(d, exact=self.resolution == 0):
            raise RejectedCertificate("its lemmas are not those that its claim needs")
        if scales.shape != (reservoir.inputs,) or not (scales > 0).all():
            raise RejectedCertificate("it must have one positive scale for each input")
        if readout.shape != (shape := (d * reservoir.inputs, reservoir.size)):
            raise RejectedCertificate(f"its readout must have shape {shape}")

    def replay(self, budget: Budget) -> Resolution:
        self.validate()

        def attempt(stalls: object) -> Resolution:
            observed = Observed(self.f.system, self.f.observation, self.scales)
            proved = [lemma.check(observed, each, budget) for each in self.lemmas]
            rate, spreads = bounds.rate_and_spreads(proved)
            try:
                recall = Recall(linear_in_a_box(self.f), self.scales, rate, budget)
                while not self._met(*bounds.gain_and_resolution(proved, recall.judge(self.readout, spreads))):
                    if not recall.sharpen():
                        raise RejectedCertificate("its readout does not give the gain and resolution claimed")
            except verdicts.Unproved as unproved:
                raise RejectedCertificate(unproved.reason) from None
            return verdicts.holds(self, proved[0], self.gain, self.resolution)

        return verdicts.concluded("resolution" if self.resolution else "embedding", self.f, attempt)

    def _met(self, gain: float, resolution: float) -> bool:
        return gain <= self.gain and resolution <= self.resolution
