"""How much input is accepted. Each limit is far above real use; beyond it, input is refused before work is done."""

PROFILE_BYTES = 1 << 20
NESTING = 32
# Counted with aliases expanded, which is what stops a few lines of YAML from standing for billions of values.
YAML_VALUES = 50_000
# Of a kubeconfig, or a scheduler's release manifest.
FOREIGN_VALUES = 500_000
FOREIGN_NESTING = 100
KUBECONFIG_BYTES = 32 << 20
TRACE_BYTES = 2048 << 20
NODE_LIST_BYTES = 256 << 20
# Of a run directory: its manifest or journal, and one column of one batch.
RECORD_BYTES = 64 << 20
COLUMN_BYTES = 256 << 20
# Of a user's check, with a second more for every 5,000 events.
QUERY_S = 30
LINE_CHARACTERS = 64 << 20
COLUMNS = 2_000
TRACE_ROWS = 2_000_000
JOBS = 5_000_000
NODES = 20_000
FAULTS = 5_000
PODS_PER_JOB = 10_000
PODS_PER_NODE = 100_000
GPUS_PER_POD = 1_024
CPU_MILLI = 100_000_000
MEMORY_BYTES = 1 << 50
SECONDS = 3650 * 86_400
DEMAND = 10**9
# Requests a second, of one probe.
PROBE_RATE = 200
