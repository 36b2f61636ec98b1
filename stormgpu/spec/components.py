"""The schedulers that a run can test, and the programs that each consists of."""

from typing import Literal

SchedulerName = Literal["kube", "dra", "kueue", "volcano"]
Controller = Literal["kube-scheduler", "controller-manager", "kueue", "volcano-scheduler", "volcano-controller"]
Component = Controller | Literal["apiserver", "etcd"]

# What `scheduler` stands for, as a fault's target and in the lab's settings.
DECIDERS: dict[str, Controller] = {
    "kube": "kube-scheduler",
    "dra": "kube-scheduler",
    "kueue": "kueue",
    "volcano": "volcano-scheduler",
}
_ADDED: dict[str, tuple[Controller, ...]] = {
    "kueue": ("kueue",),
    "volcano": ("volcano-scheduler", "volcano-controller"),
}


def controllers(scheduler: str) -> tuple[Controller, ...]:
    return "kube-scheduler", "controller-manager", *_ADDED.get(scheduler, ())
