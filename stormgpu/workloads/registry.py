"""Every kind of job that is no scheduler's own, and the operators that run them."""

from stormgpu.workloads.job import JOB, POD
from stormgpu.workloads.jobset import JOBSET
from stormgpu.workloads.leaderworkerset import LEADER_WORKER_SET
from stormgpu.workloads.pytorchjob import PYTORCHJOB
from stormgpu.workloads.rayjob import RAYJOB
from stormgpu.workloads.trainjob import TRAINJOB

KINDS = JOB, POD, JOBSET, TRAINJOB, LEADER_WORKER_SET, RAYJOB, PYTORCHJOB
OPERATORS = tuple(each.operators[0] for each in KINDS if each.operators)
