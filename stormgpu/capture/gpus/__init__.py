"""GPU telemetry: from NVML on this machine, from agents, and from dcgm-exporter."""
