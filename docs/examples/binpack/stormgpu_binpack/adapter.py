"""How a plan is put to it."""

from stormgpu.kube import labels
from stormgpu.kube.api import Json
from stormgpu.plan.operations import Submit
from stormgpu.schedulers.kube.adapter import Kube
from stormgpu_binpack import Settings


class Binpack(Kube):
    def configs(self) -> dict[str, Json]:
        strategy = {"type": "MostAllocated", "resources": [{"name": labels.GPU, "weight": 1}]}
        score = {"name": "NodeResourcesFit", "weight": self.profile.settings(Settings).weight}
        own = {
            "schedulerName": "binpack",
            "plugins": {"score": {"enabled": [score]}},
            "pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoringStrategy": strategy}}],
        }
        return {"kube-scheduler": {**self.profile.kube.config, "profiles": [own]}}

    def template(self, job: Submit) -> Json:
        template = super().template(job)
        template["spec"]["schedulerName"] = "binpack"
        return template
