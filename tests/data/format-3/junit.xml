<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite name="stormgpu.cpu-reclaim.kueue" time="17.388" tests="16" failures="0" errors="0">
    <properties>
      <property name="run" value="20261229-233224-a9c656" />
      <property name="seed" value="0" />
      <property name="ended" value="settled" />
      <property name="simulated_nodes" value="True" />
    </properties>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="capture_complete">
      <system-out>capture_complete: 0, limit 0, 151 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="lab_healthy">
      <system-out>lab_healthy: 0, limit 0, 2 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="load_delivered">
      <system-out>load_delivered: 0, limit 0, 3 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="admission_kept">
      <system-out>admission_kept: 0, limit 0, 3 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="eviction_completes">
      <system-out>eviction_completes: 0, limit 0, 1 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="gpu_overcommit">
      <system-out>gpu_overcommit: 0, limit 0, 3 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="jobs_accounted">
      <system-out>jobs_accounted: 0, limit 0, 3 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="no_leaks">
      <system-out>no_leaks: 0, limit 0, 3 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="no_pod_before_admission">
      <system-out>no_pod_before_admission: 0, limit 0, 3 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="no_preemption_loop">
      <system-out>no_preemption_loop: 0, limit 0, 1 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="no_stuck_jobs">
      <system-out>no_stuck_jobs: 0, limit 0, 3 examined
1 excused: its quota has no room for it (v-0)</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="pods_match_admission">
      <system-out>pods_match_admission: 0, limit 0, 3 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="preemption_justified">
      <system-out>preemption_justified: 0, limit 0, 1 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="preemption_minimal">
      <system-out>preemption_minimal: 0, limit 0, 1 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="preemption_timely">
      <system-out>preemption_timely: 0, limit 0, 1 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.cpu-reclaim.kueue" name="quota_respected">
      <system-out>quota_respected: 0, limit 0, 3 examined</system-out>
    </testcase>
  </testsuite>
</testsuites>
